package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Repository is where git keeps a work tree's files, and how it was
// configured at the time of [Open].
type Repository struct {
	WorkTree string

	// In a linked work tree, own is the git folder of that tree and common is the
	// main one.
	own, common string
	settings    []setting
}

type setting struct {
	key, value string
	file       string // where it is set, if in a file
}

// Open returns the repository that dir is in.
func Open(ctx context.Context, dir string) (*Repository, error) {
	places, err := newRunner(dir).paths(ctx, "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	r := &Repository{WorkTree: absolute(dir, places[0]), own: absolute(dir, places[1]), common: absolute(dir, places[2])}
	list, err := newRunner(dir).output(ctx, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return nil, err
	}
	for fields := strings.Split(list, "\x00"); len(fields) > 1; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		s := setting{key: key, value: value}
		if file, ok := strings.CutPrefix(fields[0], "file:"); ok {
			s.file = absolute(r.WorkTree, file)
		}
		r.settings = append(r.settings, s)
	}
	return r, nil
}

// paths returns what rev-parse prints for each of the options.
func (r *runner) paths(ctx context.Context, options ...string) ([]string, error) {
	out, err := r.output(ctx, append([]string{"rev-parse"}, options...)...)
	paths := strings.SplitN(out, "\n", len(options)+1)
	if err != nil || len(paths) == len(options) {
		return paths, err
	}
	// A path holds a line end.
	paths = make([]string, len(options))
	for i, option := range options {
		if paths[i], err = r.output(ctx, "rev-parse", option); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// Tracked returns the paths in the index, from the top of the work tree. Each
// ends in a NUL.
func (r *Repository) Tracked(ctx context.Context) ([]byte, error) {
	// It writes no index, so it runs no hook, and needs no temporary repository.
	list, err := newRunner(r.WorkTree).output(ctx, "ls-files", "-z", "--cached")
	return []byte(list), err
}

// IndexFile returns the file that changes when [Repository.Tracked] does.
func (r *Repository) IndexFile() string { return filepath.Join(r.own, "index") }

// ExcludeFiles returns the files with ignore rules for the whole work tree, the
// weaker first. They need not exist.
func (r *Repository) ExcludeFiles() []string {
	return []string{r.pathSetting("core.excludesfile", "ignore"), filepath.Join(r.common, "info", "exclude")}
}

// IgnoresCase reports whether core.ignoreCase is on.
func (r *Repository) IgnoresCase() bool {
	value, _ := r.setting("core.ignorecase")
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}

// ConfigFiles returns the files whose change could give [Open] another result.
// They need not exist.
func (r *Repository) ConfigFiles() []string {
	files := []string{
		filepath.Join(r.common, "config"), filepath.Join(r.own, "config.worktree"), userFile("config"),
		absolute(r.WorkTree, cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), "~/.gitconfig")),
	}
	for _, s := range r.settings {
		if s.file != "" {
			files = append(files, s.file)
		}
		if strings.HasPrefix(s.key, "include") && strings.HasSuffix(s.key, ".path") {
			files = append(files, absolute(filepath.Dir(s.file), s.value))
		}
		if strings.HasPrefix(s.key, "includeif.onbranch:") {
			files = append(files, filepath.Join(r.own, "HEAD"))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (r *Repository) setting(key string) (value string, found bool) {
	for _, s := range slices.Backward(r.settings) {
		if s.key == key {
			return s.value, true
		}
	}
	return "", false
}

// pathSetting returns the file that key names, or else the user's file of the
// default name.
func (r *Repository) pathSetting(key, defaultName string) string {
	path, found := r.setting(key)
	if !found {
		return userFile(defaultName)
	}
	return absolute(r.WorkTree, cmp.Or(path, os.DevNull))
}

func userFile(name string) string {
	return absolute("", cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config")+"/git/"+name)
}

// absolute takes a path as git does: from dir, or after ~/ from the user's home.
func absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(cmp.Or(os.Getenv("HOME"), home), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
