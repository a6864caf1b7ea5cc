package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A repository's config can name programs for a diff to start: filters, text
// converters, a file monitor and hooks. New versions of git add more, so a list
// of settings to turn off goes out of date. Instead the diff runs in an empty
// repository of our own, which borrows the real one's objects and work tree and
// gets only the settings that are listed here.
var harmlessSetting = regexp.MustCompile(`^(` +
	`core\.(abbrev|autocrlf|bigfilethreshold|checkstat|eol|filemode|ignorecase|ignorestat|longpaths|` +
	`precomposeunicode|sparsecheckout|sparsecheckoutcone|symlinks|trustctime)|` +
	`diff\.(algorithm|context|indentheuristic|interhunkcontext|renamelimit)|` +
	`diff\.[\w-]+\.(algorithm|binary|funcname|xfuncname)|index\.sparse)$`)

// isolate returns a runner for the work tree of r that keeps its own files in
// the empty folder scratch. With withIndex it has a copy of the index: a diff
// refreshes the index, and would lock the real one against the user's commands.
func (r *runner) isolate(ctx context.Context, scratch string, withIndex bool) (*runner, error) {
	isolated := newRunner(r.dir)
	isolated.env = withoutVariables(isolated.env, "GIT_CONFIG", "HOME=", "XDG_CONFIG_HOME=")
	isolated.env = append(isolated.env, "GIT_DIR="+scratch, "GIT_CONFIG_NOSYSTEM=1", "HOME="+scratch)

	settings, err := r.output(ctx, "config", "--list", "-z")
	if err != nil {
		return nil, err
	}
	config, attributes := "", defaultAttributesFile()
	for setting := range strings.SplitSeq(settings, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		switch {
		case harmlessSetting.MatchString(key):
			isolated.args = append(isolated.args, "-c", strings.Replace(setting, "\n", "=", 1))
		case key == "core.attributesfile":
			attributes = value
		case key == "extensions.objectformat" && value == "sha256":
			config = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
		case key == "extensions.partialclone" || strings.HasSuffix(key, ".promisor"):
			isolated.partialClone = true
		}
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(attributes, "~/") {
		attributes = filepath.Join(home, attributes[len("~/"):])
	}
	isolated.args = append(isolated.args, "-c", "core.attributesFile="+attributes)

	places, err := r.places(ctx)
	if err != nil {
		return nil, err
	}
	isolated.env = append(isolated.env, "GIT_WORK_TREE="+places.workTree, "GIT_OBJECT_DIRECTORY="+filepath.Join(places.common, "objects"))
	err = errors.Join(
		os.Mkdir(filepath.Join(scratch, "refs"), 0o700),
		os.Mkdir(filepath.Join(scratch, "info"), 0o700),
		os.WriteFile(filepath.Join(scratch, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(scratch, "config"), []byte(config), 0o600),
		copyFile(places.common, scratch, "info/attributes"),
		copyFile(places.own, scratch, "info/sparse-checkout"),
	)
	if err == nil && withIndex {
		err = copyIndex(places.own, scratch)
	}
	return isolated, err
}

func defaultAttributesFile() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", "attributes")
	}
	return "~/.config/git/attributes"
}

// places are the folders of a repository. In a linked work tree, own is the git
// folder of that tree and common is the main one.
type places struct{ workTree, own, common string }

func (r *runner) places(ctx context.Context) (places, error) {
	var found [3]string
	// One call for each, since a path may hold a line end.
	for i, option := range []string{"--show-toplevel", "--absolute-git-dir", "--git-common-dir"} {
		path, err := r.output(ctx, "rev-parse", option)
		if err != nil {
			return places{}, err
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.dir, path)
		}
		found[i] = path
	}
	return places{workTree: found[0], own: found[1], common: found[2]}, nil
}

// copyIndex copies the index and, if it is split, its shared parts.
func copyIndex(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		if e.Name() == "index" || strings.HasPrefix(e.Name(), "sharedindex.") {
			err = errors.Join(err, copyFile(from, to, e.Name()))
		}
	}
	return err
}

// copyFile copies the named file, if there is one, from one folder to another.
func copyFile(from, to, name string) error {
	from, to = filepath.Join(from, name), filepath.Join(to, name)
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return Problem("git's " + name + " is not a regular file")
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	// Git trusts the timestamp of an index's entry only if the index is newer.
	return errors.Join(err, dst.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
