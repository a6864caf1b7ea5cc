package npm

import (
	"context"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/registries"
)

// settings are strings, booleans, lists and further settings, by their keys.
type settings map[string]any

func scalar(text string) any {
	if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}

func (s settings) text(key string) string {
	text, _ := s[key].(string)
	return text
}

// get returns the settings under key, or nil.
func (s settings) get(key string) settings {
	inner, _ := s[key].(settings)
	return inner
}

// section returns the settings under key, and makes them if there are none.
func (s settings) section(key string) settings {
	if s.get(key) == nil {
		s[key] = settings{}
	}
	return s.get(key)
}

// merge lays over on s.
func (s settings) merge(over settings) {
	for key, value := range over {
		if inner, ok := value.(settings); ok {
			s.section(key).merge(inner)
		} else {
			s[key] = value
		}
	}
}

// hideCredentials masks the tools' own secret keys, whatever host comes before
// them. npm starts most of them with "_", as in "//host/:_authToken".
func (s settings) hideCredentials() {
	for key, value := range s {
		switch name := key[strings.LastIndexByte(key, ':')+1:]; {
		case s.get(key) != nil:
			s.get(key).hideCredentials()
		case value == "":
		case strings.HasPrefix(name, "_"), name == "key", name == "otp", name == "username", strings.HasPrefix(name, "npmAuth"), strings.HasPrefix(name, "npm-auth"):
			s[key] = redact.Mask
		}
	}
}

// readSettings returns the settings of the tool that the project uses.
func readSettings(p *deps.Project) (*loader, error) {
	root, _, _ := readManifest(p, ".") // The resources that need it report a broken one.
	l := &loader{project: p, settings: settings{}}
	switch t, _ := findTool(p, root); {
	case t.name == "yarn" && usesBerry(p, root):
		l.loadBerry()
	case t.name == "yarn":
		l.loadYarn()
	case t.name == "pnpm":
		l.loadPnpm()
	default:
		l.loadNpm()
	}
	return l, l.err
}

func usesBerry(p *deps.Project, root *manifest) (berry bool) {
	if version, declared := strings.CutPrefix(string(root.PackageManager), "yarn@"); declared {
		return !strings.HasPrefix(version, "1.")
	}
	if p.Exists(berryRC) {
		return true
	}
	_, _ = p.Read(yarnLock, func(text string) error { // The resources that need it report a broken one.
		berry = isBerryLock(text)
		return nil
	})
	return berry
}

func config(_ context.Context, p *deps.Project) (any, error) {
	l, err := readSettings(p)
	if err != nil {
		return nil, err
	}
	l.settings.hideCredentials()
	if len(l.skipped) > 0 {
		// The lines are not quoted, since one may be a secret.
		l.settings["(note)"] = "lines that are not settings are left out: " + strings.Join(l.skipped, ", ")
	}
	return l.settings, nil
}

// listRegistries returns the default registry, and then that of each scope.
func listRegistries(_ context.Context, p *deps.Project) ([]registries.Registry, error) {
	l, err := readSettings(p)
	if err != nil {
		return nil, err
	}
	s := l.settings
	urls := map[string]string{}
	for key := range s {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") {
			urls[scope] = s.text(key)
		}
	}
	for scope := range s.get("npmScopes") {
		urls["@"+scope] = s.get("npmScopes").get(scope).text(berryRegistry)
	}
	list := []registries.Registry{{Name: "default", URL: s.text(l.registryKey), Type: "npm", Default: true}}
	for _, scope := range sortedKeys(urls) {
		if urls[scope] != "" {
			list = append(list, registries.Registry{Name: scope, URL: urls[scope], Type: "npm"})
		}
	}
	return list, nil
}
