package python

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

var errNoEnvironment = errors.New("no virtual environment has the project's packages")

// environmentNames are what people call one in a project's folder.
var environmentNames = []string{".venv", "venv", "env", ".env"}

// environmentMarker is the file that makes a folder a virtual environment.
const environmentMarker = "pyvenv.cfg"

func hasOwnEnvironment(p *deps.Project) bool {
	return slices.ContainsFunc(environmentNames, func(name string) bool { return p.Exists(filepath.Join(name, environmentMarker)) })
}

// findEnvironment returns the folder of the project's virtual environment, or "".
func findEnvironment(p *deps.Project) string {
	// The user's own settings may name a folder outside the repository.
	chosen := func(dir string) string {
		if filepath.IsAbs(dir) {
			p.Allow(dir)
		}
		return dir
	}
	var candidates []string
	switch toolOf(p) {
	case "uv":
		candidates = append([]string{chosen(p.Getenv("UV_PROJECT_ENVIRONMENT"))}, environmentNames...)
	case "poetry":
		candidates = slices.Concat([]string{".venv", chosen(poetryEnvironment(p))}, environmentNames, []string{chosen(p.Getenv("VIRTUAL_ENV"))})
	default:
		candidates = append(slices.Clone(environmentNames), chosen(p.Getenv("VIRTUAL_ENV")))
		for file := range p.Above(filepath.Join(".venv", environmentMarker)) {
			candidates = append(candidates, filepath.Dir(file))
		}
	}
	for _, dir := range candidates {
		if dir != "" && p.Exists(filepath.Join(dir, environmentMarker)) && p.Exists(dir) {
			return dir
		}
	}
	return ""
}

// poetryEnvironment returns the one in Poetry's own folder, or "". Its name is the
// project's, a hash of the project's path and Python's version.
func poetryEnvironment(p *deps.Project) string {
	user, _ := poetryUserSettings(p) // The config resource reports a broken file.
	cache := expandHome(p, cmp.Or(p.Getenv("POETRY_CACHE_DIR"), tomlfile.Get[string](user, "cache-dir"), poetryFolder(p, "XDG_CACHE_HOME", ".cache", "Library/Caches")))
	all := cmp.Or(p.Getenv("POETRY_VIRTUALENVS_PATH"), tomlfile.Get[string](user, "virtualenvs", "path"), "{cache-dir}/virtualenvs")
	if all = expandHome(p, strings.ReplaceAll(all, "{cache-dir}", cache)); cache == "" || !filepath.IsAbs(all) {
		return ""
	}
	p.Allow(all)

	project, _ := tomlfile.Read(p, pyproject)
	name := cmp.Or(normalize(field(project, "name")), "non-package-mode")
	root := p.Root
	if runtime.GOOS == "windows" {
		root = strings.ToLower(root)
	}
	hash := sha256.Sum256([]byte(root))
	prefix := name[:min(len(name), 42)] + "-" + base64.URLEncoding.EncodeToString(hash[:])[:8]

	active, _ := tomlfile.Read(p, filepath.Join(all, "envs.toml"))
	entries, _ := p.ReadDir(all)
	newest := ""
	for _, entry := range entries {
		version, ok := strings.CutPrefix(entry.Name(), prefix+"-py")
		if ok && compareReleases(release(version), release(newest)) > 0 {
			newest = version
		}
	}
	if newest == "" {
		return ""
	}
	return filepath.Join(all, prefix+"-py"+cmp.Or(tomlfile.Get[string](active, prefix, "minor"), newest))
}

// A site is an environment's folder of packages.
type site struct {
	environment, dir string
	infos            []string // the folders with each package's metadata, as "foo_bar-1.0.dist-info"
}

// findSite returns an empty site if the project has no environment.
func findSite(p *deps.Project) (site, error) {
	s := site{environment: findEnvironment(p)}
	if s.environment == "" {
		return s, nil
	}
	s.dir = filepath.Join(s.environment, "Lib", "site-packages")
	pythons, err := p.ReadDir(filepath.Join(s.environment, "lib"))
	if err != nil {
		return s, err
	}
	// An environment that was made again keeps the folder of the older Python.
	var newest []int
	for _, python := range pythons {
		if version := release(strings.TrimLeft(python.Name(), "pythongral")); compareReleases(version, newest) > 0 {
			s.dir, newest = filepath.Join(s.environment, "lib", python.Name(), "site-packages"), version
		}
	}
	entries, err := p.ReadDir(s.dir)
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); (ext == ".dist-info" || ext == ".egg-info") && !entry.Type().IsRegular() {
			s.infos = append(s.infos, entry.Name())
		}
	}
	return s, err
}

// cutInfo gives "foo-bar" and "1.0" for "foo_bar-1.0.dist-info".
func cutInfo(info string) (name, version string) {
	name, version, _ = strings.Cut(strings.TrimSuffix(info, filepath.Ext(info)), "-")
	version, _, _ = strings.Cut(version, "-py")
	return normalize(name), version
}

func installedVersions(p *deps.Project) map[string]string {
	s, _ := findSite(p) // A read of a package reports it.
	versions := map[string]string{}
	for _, info := range s.infos {
		name, version := cutInfo(info)
		versions[name] = version
	}
	return versions
}

// readEnvironment returns what is installed, for a project with no lock file.
func readEnvironment(p *deps.Project, self *dist) (*resolution, error) {
	s, err := findSite(p)
	if err != nil {
		return nil, err
	}
	r := &resolution{self: self}
	if len(s.infos) == 0 {
		if !asksForNothing(p, self) {
			return nil, errNoEnvironment
		}
		return r, nil
	}

	for _, info := range s.infos {
		d := s.readDist(p, info)
		if d.Dir != "." && d.Name != self.Name {
			r.dists = append(r.dists, d)
		} else if !slices.ContainsFunc(self.requires, func(req requirement) bool { return !req.dev }) {
			// A build worked out what a setup.py asks for.
			self.Name, self.Version, self.requires = d.Name, d.Version, append(self.requires, d.requires...)
		}
	}
	r.notes = append(r.notes, fmt.Sprintf("these are the versions in the virtual environment %s, and not locked ones", filepath.Base(s.environment)))
	if len(self.requires) == 0 {
		r.notes = append(r.notes, "no manifest says which are direct, so there is no why")
	}
	return r, r.resolveByName(p.Context())
}

// asksForNothing reports whether the project's manifest is whole, and has no requirements.
func asksForNothing(p *deps.Project, self *dist) bool {
	file, _ := tomlfile.Read(p, pyproject)
	lines, _ := readRequirements(p, requirementsFile)
	declared := tomlfile.Get[any](file, "project") != nil || tomlfile.Get[any](file, "tool", "poetry") != nil || lines != nil
	return declared && len(self.requires)+len(lines) == 0 && !slices.Contains(tomlfile.Strings(file, "project", "dynamic"), "dependencies")
}
