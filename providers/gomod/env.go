package gomod

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/registries"
)

// shownSettings are those that govern modules.
var shownSettings = []string{
	"GOAUTH", "GOFLAGS", "GOINSECURE", "GOMODCACHE", "GONOPROXY", "GONOSUMDB", "GOPATH",
	"GOPRIVATE", "GOPROXY", "GOSUMDB", "GOTOOLCHAIN", "GOVCS", "GOWORK",
}

// releaseEnv is the go.env of a Go release. It stands in if no Go is found.
const releaseEnv = "GOPROXY=https://proxy.golang.org,direct\nGOSUMDB=sum.golang.org\nGOTOOLCHAIN=auto\n"

// A goEnv is the go command's settings, by name.
type goEnv map[string]string

func parseEnv(text string) goEnv {
	env := goEnv{}
	for line := range strings.Lines(text) {
		// The go command, too, passes over a line that is not KEY=value.
		if key, value, ok := strings.Cut(line, "="); ok {
			env[key] = strings.TrimRight(value, "\r\n")
		}
	}
	return env
}

// envFilePath returns the file that "go env -w" writes, or "" if there is none.
func envFilePath(p *deps.Project) string {
	switch file := p.Getenv("GOENV"); file {
	case "off":
		return ""
	case "":
		p.Getenv("XDG_CONFIG_HOME") // It is what UserConfigDir depends on.
		dir, err := os.UserConfigDir()
		if err != nil {
			return ""
		}
		if home, err := os.UserHomeDir(); err == nil && home != p.Home {
			dir = filepath.Join(p.Home, strings.TrimPrefix(dir, home))
		}
		return filepath.Join(dir, "go", "env")
	default:
		return file
	}
}

// readEnv returns each setting from the environment, or else the go env file, or
// else $GOROOT/go.env. If a file cannot be read, it returns the error with the
// settings that there are without it.
func readEnv(p *deps.Project) (goEnv, error) {
	var ofUser goEnv
	_, userErr := p.ReadUser(envFilePath(p), "the go env file", func(text string) error {
		ofUser = parseEnv(text)
		return nil
	})
	env := goEnv{"GOROOT": findGoRoot(p, cmp.Or(p.Getenv("GOROOT"), ofUser["GOROOT"]))}
	ofRoot := parseEnv(releaseEnv)
	var rootErr error
	if env["GOROOT"] != "" {
		_, rootErr = p.ReadUser(filepath.Join(env["GOROOT"], "go.env"), "$GOROOT/go.env", func(text string) error {
			ofRoot = parseEnv(text)
			return nil
		})
	}
	for _, key := range slices.Concat(shownSettings, []string{"GOOS", "GOARCH", "CGO_ENABLED"}) {
		value, isSet := ofUser[key]
		if !isSet {
			value = ofRoot[key]
		}
		env[key] = cmp.Or(p.Getenv(key), value)
	}

	env["GOAUTH"] = cmp.Or(env["GOAUTH"], "netrc")
	env["GONOPROXY"] = cmp.Or(env["GONOPROXY"], env["GOPRIVATE"])
	env["GONOSUMDB"] = cmp.Or(env["GONOSUMDB"], env["GOPRIVATE"])
	if p.Home != "" {
		env["GOPATH"] = cmp.Or(env["GOPATH"], filepath.Join(p.Home, "go"))
	}
	if paths := filepath.SplitList(env["GOPATH"]); len(paths) > 0 && paths[0] != "" {
		env["GOMODCACHE"] = cmp.Or(env["GOMODCACHE"], filepath.Join(paths[0], "pkg", "mod"))
	}
	return env, errors.Join(userErr, rootErr)
}

// flag returns the value of a flag in GOFLAGS, or "".
func (env goEnv) flag(name string) (value string) {
	for _, word := range strings.Fields(env["GOFLAGS"]) {
		if after, ok := strings.CutPrefix(strings.TrimLeft(strings.Trim(word, `"'`), "-"), name+"="); ok {
			value = after
		}
	}
	return value
}

// workFile returns the go.work that GOWORK names, or "" if that is off, or else
// what search finds.
func (env goEnv) workFile(search func() string) string {
	switch file := env["GOWORK"]; {
	case file == "off":
		return ""
	case filepath.IsAbs(file):
		return filepath.Clean(file)
	}
	return search()
}

// readConfig leaves out the settings that are empty.
func readConfig(_ context.Context, p *deps.Project) (any, error) {
	env, err := readEnv(p)
	env["GOAUTH"] = withoutArguments(env["GOAUTH"])
	env["GOPROXY"] = withoutUserInfo(env["GOPROXY"])
	maps.DeleteFunc(env, func(key, value string) bool { return value == "" || !slices.Contains(shownSettings, key) })
	return env, err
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

// readRegistries returns the entries of GOPROXY in the order in which they are
// tried, then the modules that GONOPROXY or GOPRIVATE keeps from them, then the
// checksum database.
func readRegistries(_ context.Context, p *deps.Project) ([]registries.Registry, error) {
	env, err := readEnv(p)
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
