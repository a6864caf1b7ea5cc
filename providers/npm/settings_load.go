package npm

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

const (
	npmRC   = ".npmrc"
	yarnRC  = ".yarnrc"
	berryRC = ".yarnrc.yml"

	npmRegistry   = "https://registry.npmjs.org/"
	yarnRegistry  = "https://registry.yarnpkg.com"
	berryRegistry = "npmRegistryServer" // the key
)

// A loader merges settings from each place that a tool reads. Each place wins
// over those that were loaded before it.
type loader struct {
	project     *deps.Project
	settings    settings
	registryKey string
	skipped     []string // the first line of each file that is not a setting
	err         error    // the first
}

func (l *loader) loadNpm() {
	l.setRegistry("registry", npmRegistry)
	l.loadUserNpmrc()
	l.settings.merge(l.read(npmRC, "", parseNpmrc))
	l.settings.merge(l.variables("npm_config_", kebab))
}

func (l *loader) loadPnpm() {
	p := l.project
	l.setRegistry("registry", npmRegistry)
	folder := l.inHome(".config")
	if runtime.GOOS == "darwin" {
		folder = l.inHome("Library/Preferences")
	}
	if folder = cmp.Or(p.Getenv("XDG_CONFIG_HOME"), folder); folder != "" {
		l.settings.merge(l.read(filepath.Join(folder, "pnpm", "rc"), "pnpm's global rc", parseNpmrc))
	}
	l.loadUserNpmrc()
	l.settings.merge(l.read(npmRC, "", parseNpmrc))
	if p.Dir != p.Root {
		l.settings.merge(l.read(filepath.Join(p.Dir, npmRC), "", parseNpmrc))
	}
	workspace := l.readYAML(pnpmWorkspace, "")
	for scope, url := range workspace.get("registries") {
		workspace[strings.TrimPrefix(scope+":registry", "default:")] = url
	}
	delete(workspace, "registries")
	for key, value := range workspace {
		if !strings.Contains(key, ":") {
			key = strings.ToLower(capital.ReplaceAllString(key, "-$0"))
		}
		l.settings[key] = value
	}
	l.settings.merge(l.variables("npm_config_", kebab))
}

func (l *loader) loadYarn() {
	l.setRegistry("registry", yarnRegistry)
	l.settings.merge(l.read(l.inHome(yarnRC), "the user's "+yarnRC, parseYarnrc))
	for _, file := range l.above(yarnRC) {
		l.settings.merge(l.read(file, "", parseYarnrc))
	}
	// When it fetches, yarn 1 asks npm's settings first.
	l.loadUserNpmrc()
	for _, file := range l.above(npmRC) {
		l.settings.merge(l.read(file, "", parseNpmrc))
	}
	l.settings.merge(l.variables("yarn_", kebab))
	l.settings.merge(l.variables("npm_config_", kebab))
}

func (l *loader) loadBerry() {
	l.setRegistry(berryRegistry, yarnRegistry)
	l.settings.merge(l.readYAML(l.inHome(berryRC), "the user's "+berryRC))
	for _, file := range l.above(berryRC) {
		l.settings.merge(l.readYAML(file, ""))
	}
	l.settings.merge(l.variables("yarn_", camel))
}

func (l *loader) setRegistry(key, url string) {
	l.registryKey, l.settings[key] = key, url
}

// loadUserNpmrc loads npm's global file and the user's. Only the user's own
// settings move them, and never a project's.
func (l *loader) loadUserNpmrc() {
	env := l.variables("npm_config_", kebab)
	user := l.read(l.expand(cmp.Or(env.text("userconfig"), "~/"+npmRC)), "the user's "+npmRC, parseNpmrc)
	global := cmp.Or(env.text("globalconfig"), user.text("globalconfig"))
	if prefix := cmp.Or(env.text("prefix"), user.text("prefix"), l.project.Getenv("PREFIX"), nodePrefix()); global == "" && prefix != "" {
		global = prefix + "/etc/npmrc"
	}
	l.settings.merge(l.read(l.expand(global), "npm's global npmrc", parseNpmrc))
	l.settings.merge(user)
}

// nodePrefix returns the folder that Node is installed in, or "".
func nodePrefix() string {
	node, err := exec.LookPath("node")
	if err == nil {
		node, err = filepath.EvalSymlinks(node)
	}
	switch {
	case err != nil:
		return ""
	case runtime.GOOS == "windows":
		return filepath.Dir(node)
	}
	return filepath.Dir(filepath.Dir(node))
}

// expand is for a path in the user's own settings.
func (l *loader) expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return l.inHome(rest)
	}
	if strings.Contains(path, "${") {
		return os.Expand(path, l.project.Getenv)
	}
	return path
}

// inHome returns "" if the user has no home folder.
func (l *loader) inHome(name string) string {
	if l.project.Home == "" {
		return ""
	}
	return filepath.Join(l.project.Home, name)
}

// above returns the files called name from the top folder down to the project's,
// but for the user's own.
func (l *loader) above(name string) []string {
	files := slices.Collect(l.project.Above(name))
	slices.Reverse(files)
	return slices.DeleteFunc(files, func(file string) bool { return file == l.inHome(name) })
}

// open reads a file of the user's, which errors call userName, or else one of the project's.
func (l *loader) open(file, userName string, parse func(text string) error) {
	limited := func(text string) error {
		if len(text) > maxRCBytes {
			return errLargeRC
		}
		return parse(text)
	}
	var err error
	if userName != "" {
		_, err = l.project.ReadUser(file, userName, limited)
	} else {
		_, err = l.project.Read(file, limited)
	}
	l.err = cmp.Or(l.err, err)
}

func (l *loader) read(file, userName string, parse func(string) (settings, []int)) settings {
	parsed := settings{}
	l.open(file, userName, func(text string) error {
		var skipped []int
		if parsed, skipped = parse(text); len(skipped) > 0 {
			l.skipped = append(l.skipped, fmt.Sprintf("%d in %s from line %d", len(skipped), cmp.Or(userName, l.project.Name(file)), skipped[0]))
		}
		return nil
	})
	return parsed
}

func (l *loader) readYAML(file, userName string) (parsed settings) {
	l.open(file, userName, func(text string) error {
		top, err := parseYAML(l.project, text)
		parsed, _ = top.setting().(settings)
		return err
	})
	return parsed
}

// variables returns the settings of the variables that start with prefix, in any case.
func (l *loader) variables(prefix string, spell func(name string) string) settings {
	found := settings{}
	for name, value := range l.project.Variables("") {
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			found[spell(name[len(prefix):])] = scalar(value)
		}
	}
	return found
}

var (
	capital   = regexp.MustCompile(`[A-Z]`)
	wordStart = regexp.MustCompile(`_[a-z]`)
)

// kebab gives "strict-ssl" for "STRICT_SSL". As for npm, "_auth" and a key that starts with a host stay.
func kebab(name string) string {
	if name == "" || strings.HasPrefix(name, "//") {
		return name
	}
	return strings.ToLower(name[:1] + strings.ReplaceAll(name[1:], "_", "-"))
}

// camel gives "npmRegistryServer" for "NPM_REGISTRY_SERVER".
func camel(name string) string {
	return wordStart.ReplaceAllStringFunc(strings.ToLower(name), func(s string) string { return strings.ToUpper(s[1:]) })
}
