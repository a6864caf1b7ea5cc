package gomod

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/registries"
)

// envDefaults has the settings that govern modules, with the values that a Go
// release ships with. readEnv works out those that depend on others.
var envDefaults = map[string]string{
	"GOAUTH":      "netrc",
	"GOFLAGS":     "",
	"GOINSECURE":  "",
	"GOMODCACHE":  "",
	"GONOPROXY":   "",
	"GONOSUMDB":   "",
	"GOPATH":      "",
	"GOPRIVATE":   "",
	"GOPROXY":     "https://proxy.golang.org,direct",
	"GOSUMDB":     "sum.golang.org",
	"GOTOOLCHAIN": "auto",
	"GOVCS":       "",
	"GOWORK":      "",
}

// envFilePath returns the file that "go env -w" writes, or "" if there is none.
func envFilePath() string {
	switch file := os.Getenv("GOENV"); file {
	case "off":
		return ""
	case "":
		dir, err := os.UserConfigDir()
		if err != nil {
			return ""
		}
		return filepath.Join(dir, "go", "env")
	default:
		return file
	}
}

// readEnv returns each setting from the environment, or else the go env file,
// or else its default. If the file cannot be read, it returns the error with
// the settings that there are without it.
func readEnv(ctx context.Context) (map[string]string, error) {
	text, err := project.ReadUserFile(ctx, envFilePath(), "the go env file")
	inFile := map[string]string{}
	for line := range strings.Lines(text) {
		// The go command, too, passes over a line that is not KEY=value.
		if key, value, ok := strings.Cut(line, "="); ok {
			inFile[key] = strings.TrimRight(value, "\r\n")
		}
	}
	env := map[string]string{}
	for key, fallback := range envDefaults {
		env[key] = cmp.Or(os.Getenv(key), inFile[key], fallback)
	}

	env["GONOPROXY"] = cmp.Or(env["GONOPROXY"], env["GOPRIVATE"])
	env["GONOSUMDB"] = cmp.Or(env["GONOSUMDB"], env["GOPRIVATE"])
	if home, err := os.UserHomeDir(); err == nil {
		env["GOPATH"] = cmp.Or(env["GOPATH"], filepath.Join(home, "go"))
	}
	if paths := filepath.SplitList(env["GOPATH"]); len(paths) > 0 && paths[0] != "" {
		env["GOMODCACHE"] = cmp.Or(env["GOMODCACHE"], filepath.Join(paths[0], "pkg", "mod"))
	}
	return env, err
}

// Config returns the go command's settings for modules, such as GOPROXY and
// GOPRIVATE, by name. Those that are empty are left out.
func (p *Project) Config(ctx context.Context) (any, error) {
	env, err := readEnv(ctx)
	if err != nil {
		return nil, err
	}
	env["GOAUTH"] = withoutArguments(env["GOAUTH"])
	env["GOPROXY"] = withoutUserInfo(env["GOPROXY"])
	for key, value := range env {
		if value == "" {
			delete(env, key)
		}
	}
	return env, nil
}

// withoutArguments masks the arguments of the commands in GOAUTH, which exist
// to print credentials: "netrc; helper abc" gives "netrc; helper ***".
func withoutArguments(goauth string) string {
	var commands []string
	for command := range strings.SplitSeq(goauth, ";") {
		words := strings.Fields(command)
		if len(words) > 1 && words[0] != "git" {
			words = []string{words[0], redact.Mask}
		}
		commands = append(commands, strings.Join(words, " "))
	}
	return strings.Join(commands, "; ")
}

// withoutUserInfo masks the credentials of each proxy in GOPROXY. The usual
// masking would miss "token@host", which has no scheme, and could take a list
// for one URL.
func withoutUserInfo(goproxy string) string {
	var masked strings.Builder
	for {
		end := strings.IndexAny(goproxy, ",|")
		if end < 0 {
			return masked.String() + maskProxy(goproxy)
		}
		masked.WriteString(maskProxy(goproxy[:end]) + goproxy[end:end+1])
		goproxy = goproxy[end+1:]
	}
}

func maskProxy(proxy string) string {
	if strings.Contains(proxy, "://") {
		return redact.Text(proxy)
	}
	return strings.TrimPrefix(redact.Text("https://"+proxy), "https://")
}

// Registries returns the entries of GOPROXY in the order in which they are
// tried, then the modules that GONOPROXY or GOPRIVATE keeps from them, then the
// checksum database.
func (p *Project) Registries(ctx context.Context) ([]registries.Registry, error) {
	env, err := readEnv(ctx)
	if err != nil {
		return nil, err
	}
	list := proxies(withoutUserInfo(env["GOPROXY"]))
	for pattern := range strings.SplitSeq(env["GONOPROXY"], ",") {
		if pattern != "" && pattern != "none" {
			list = append(list, registries.Registry{Name: pattern, Type: "private"})
		}
	}
	// GOSUMDB is "name+key url", where the key and the URL are optional.
	if words := strings.Fields(env["GOSUMDB"]); len(words) > 0 && words[0] != "off" {
		name, _, _ := strings.Cut(words[0], "+")
		url := "https://" + name
		if len(words) > 1 {
			url = words[1]
		}
		list = append(list, registries.Registry{Name: name, URL: url, Type: "sumdb"})
	}
	return list, nil
}

func proxies(goproxy string) []registries.Registry {
	var list []registries.Registry
	for _, entry := range strings.FieldsFunc(goproxy, func(r rune) bool { return r == ',' || r == '|' }) {
		entry = strings.TrimSpace(entry)
		registry := registries.Registry{Name: "GOPROXY", URL: entry, Type: "proxy", Default: len(list) == 0}
		switch {
		case entry == "":
			continue
		case entry == "direct" || entry == "off":
			// The go command tries nothing after either.
			registry.URL, registry.Type = "", entry
			return append(list, registry)
		case !strings.Contains(entry, "://"):
			registry.URL = "https://" + entry
		}
		list = append(list, registry)
	}
	return list
}
