package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/project"
	"github.com/mcpres/mcpres/providers/registries"
	"github.com/mcpres/mcpres/resources"
)

const (
	rcFile          = ".npmrc"
	defaultRegistry = "https://registry.npmjs.org/"
)

// settings are the keys of .npmrc files, with their values.
type settings map[string]setting

// A setting has one value, unless its key was written as "key[]".
type setting struct {
	values []string
	isList bool
}

func (s setting) last() string { return s.values[len(s.values)-1] }

func (s setting) MarshalJSON() ([]byte, error) {
	switch value := s.last(); {
	case s.isList:
		return marshalUnescaped(s.values)
	case value == "true" || value == "false":
		return []byte(value), nil
	default:
		return marshalUnescaped(value)
	}
}

// marshalUnescaped leaves the "&" of a URL as it is.
func marshalUnescaped(v any) ([]byte, error) {
	result, err := resources.JSON(v)
	if err != nil {
		return nil, err
	}
	return []byte(result.Contents[0].Text), nil
}

// fromEnvironment returns a setting that an npm_config_ variable gives.
func fromEnvironment(key string) string {
	name := "npm_config_" + key
	return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name)))
}

func userRCPath(home string) string {
	if home == "" {
		if file := fromEnvironment("userconfig"); file != "" {
			return file
		}
		home, _ = os.UserHomeDir() // A service may have none.
	}
	if home == "" {
		return ""
	}
	return filepath.Join(home, rcFile)
}

// readSettings merges the default registry, the user's file, the project's file
// and npm_config_registry. Each wins over those before it.
func (p *Project) readSettings(ctx context.Context) (settings, error) {
	const shownUserRC = "the user's .npmrc"
	userText, err := project.ReadUserFile(ctx, p.userRC, shownUserRC)
	if err != nil {
		return nil, err
	}
	projectText, _, err := project.ReadOptional(ctx, p.folder, rcFile)
	if err != nil {
		return nil, err
	}

	merged := settings{"registry": {values: []string{defaultRegistry}}}
	for _, file := range []struct{ name, text string }{{shownUserRC, userText}, {rcFile, projectText}} {
		parsed, err := parseRC(file.text)
		if err != nil {
			return nil, resources.Failf("%s: %w", file.name, err)
		}
		maps.Copy(merged, parsed)
	}
	if registry := fromEnvironment("registry"); registry != "" {
		merged["registry"] = setting{values: []string{registry}}
	}
	return merged, nil
}

// validKey matches "name", "@scope:name" and "//host/path/:name". A line that
// lost its "=" does not match, and so cannot pass off a secret as a key.
var (
	validKey  = regexp.MustCompile(`^([^\s:]+|@[^\s:]+:[\w-]+|\S*/\S*:[\w-]+|\$\{\S+)$`)
	validFlag = regexp.MustCompile(`^(\S+:)?[a-z]+(-[a-z]+)*$`)
)

// parseRC reads npm's dialect of INI. It does not expand ${VARIABLES}, or else
// a project's file could ask for any of the server's environment.
func parseRC(text string) (settings, error) {
	parsed := settings{}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	section := ""
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == ';' || line[0] == '#' {
			continue
		}
		if line[0] == '[' && line[len(line)-1] == ']' {
			section = unquote(line[1:len(line)-1]) + "."
			continue
		}
		key, value, hasValue := strings.Cut(line, "=")
		key, isList := strings.CutSuffix(unquote(key), "[]")
		if !validKey.MatchString(key) || !hasValue && !validFlag.MatchString(key) {
			// The line is not quoted, since it may be a secret.
			return nil, fmt.Errorf("line %d: want key=value, or a comment that starts with ; or #", i+1)
		}
		if !hasValue {
			value = "true"
		}
		key = section + key
		s := parsed[key]
		if !isList && !s.isList {
			s.values = nil
		}
		parsed[key] = setting{values: append(s.values, unquote(value)), isList: isList || s.isList}
	}
	return parsed, nil
}

// unquote returns a key or a value without its quotes or, if it has none,
// without the comment that follows it. A backslash escapes ; and # and itself.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return text[1 : len(text)-1]
	}
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		_ = json.Unmarshal([]byte(text), &text) // npm keeps the quotes of one that is not JSON.
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text) && text[i] != ';' && text[i] != '#'; i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(`\;#`, text[i+1]) >= 0 {
			i++
		}
		plain.WriteByte(text[i])
	}
	return strings.TrimSpace(plain.String())
}

// isCredential knows npm's own secret keys, whatever host comes before them.
// npm starts most of them with "_", as in "//host/:_authToken".
func isCredential(key string) bool {
	name := key[strings.LastIndexAny(key, ":.")+1:]
	return strings.HasPrefix(name, "_") || name == "key" || name == "otp"
}

// Config returns the settings of the user's and the project's .npmrc as one
// object. The project's win. Variables such as ${NPM_TOKEN} are not expanded.
func (p *Project) Config(ctx context.Context) (any, error) {
	merged, err := p.readSettings(ctx)
	for key, s := range merged {
		if isCredential(key) && strings.Join(s.values, "") != "" {
			merged[key] = setting{values: []string{redact.Mask}}
		}
	}
	return merged, err
}

// Registries returns the default registry, and then that of each scope, under
// the scope's name.
func (p *Project) Registries(ctx context.Context) ([]registries.Registry, error) {
	merged, err := p.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	list := []registries.Registry{{Name: "default", URL: merged["registry"].last(), Type: "npm", Default: true}}
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") {
			list = append(list, registries.Registry{Name: scope, URL: merged[key].last(), Type: "npm"})
		}
	}
	return list, nil
}
