package git

import (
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
// of settings to turn off goes out of date. Instead git runs in an empty
// repository of our own, which borrows the real one's objects and work tree and
// gets only the settings that are listed here.
var harmlessSetting = regexp.MustCompile(`^(` +
	`core\.(abbrev|autocrlf|bigfilethreshold|checkstat|eol|filemode|ignorecase|ignorestat|longpaths|` +
	`precomposeunicode|sparsecheckout|sparsecheckoutcone|symlinks|trustctime)|` +
	`diff\.(algorithm|context|indentheuristic|interhunkcontext|renamelimit)|` +
	`diff\.[\w-]+\.(algorithm|binary|funcname|xfuncname)|index\.sparse)$`)

// isolate returns a runner in dir that keeps its own files in the empty folder
// scratch. With withIndex it has a copy of the index: a diff refreshes the index,
// and would lock the real one against the user's commands.
func (r *Repository) isolate(dir, scratch string, withIndex bool) (*runner, error) {
	isolated := newRunner(dir)
	isolated.env = withoutVariables(isolated.env, "GIT_CONFIG", "HOME=", "XDG_CONFIG_HOME=")
	isolated.env = append(isolated.env, "GIT_DIR="+scratch, "GIT_CONFIG_NOSYSTEM=1", "HOME="+scratch,
		"GIT_WORK_TREE="+r.WorkTree, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.common, "objects"))

	config := ""
	for _, s := range r.settings {
		switch {
		case harmlessSetting.MatchString(s.key):
			isolated.args = append(isolated.args, "-c", s.key+"="+s.value)
		case s.key == "extensions.objectformat" && s.value == "sha256":
			config = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
		case s.key == "extensions.partialclone" || strings.HasSuffix(s.key, ".promisor"):
			isolated.partialClone = true
		}
	}
	isolated.args = append(isolated.args, "-c", "core.attributesFile="+r.pathSetting("core.attributesfile", "attributes"))

	err := errors.Join(
		os.Mkdir(filepath.Join(scratch, "refs"), 0o700),
		os.Mkdir(filepath.Join(scratch, "info"), 0o700),
		os.WriteFile(filepath.Join(scratch, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(scratch, "config"), []byte(config), 0o600),
		copyFile(r.common, scratch, "info/attributes"),
		copyFile(r.own, scratch, "info/sparse-checkout"),
	)
	if err == nil && withIndex {
		err = copyIndex(r.own, scratch)
	}
	return isolated, err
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
