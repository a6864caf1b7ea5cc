package confine

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// These are as in Linux.
const (
	maxLinks = 40
	maxPath  = 4096
)

// Hidden reports whether any element of name starts with a dot. On Windows,
// short names such as GIT~1 count too, since they can stand for one that does.
func Hidden(name string) bool {
	for elem := range strings.SplitSeq(filepath.ToSlash(name), "/") {
		if strings.HasPrefix(elem, ".") && elem != "." && elem != ".." {
			return true
		}
		if runtime.GOOS == "windows" && isShortName(elem) {
			return true
		}
	}
	return false
}

// Private reports whether any element of name is .git or starts with .env, in
// any case, or could stand for one that does.
func Private(name string) bool {
	for elem := range strings.SplitSeq(filepath.ToSlash(name), "/") {
		if !Hidden(elem) {
			continue
		}
		// Windows drops the dots and spaces at the end of a name.
		elem = strings.ToLower(strings.TrimRight(elem, ". "))
		if elem == ".git" || strings.HasPrefix(elem, ".env") || runtime.GOOS == "windows" && isShortName(elem) {
			return true
		}
	}
	return false
}

func isShortName(elem string) bool {
	stem, _, _ := strings.Cut(elem, ".")
	rest := strings.TrimRight(stem, "0123456789")
	return len(stem) <= 8 && rest != stem && strings.HasSuffix(rest, "~")
}

func validName(name string) bool {
	_, err := filepath.Localize(name)
	return err == nil
}

// resolve follows name one element at a time. It decides what is hidden and
// explains failures; confinement does not rest on it, because the name that it
// returns is opened through os.Root.
func (r *Root) resolve(name string) (string, fs.FileInfo, error) {
	if path.IsAbs(name) {
		return "", nil, ErrOutside
	}
	var (
		at    = "."
		info  fs.FileInfo // of at; nil for a folder not yet described
		links int
		err   error
	)
	for rest := name; rest != ""; {
		var elem string
		elem, rest, _ = strings.Cut(rest, "/")
		switch {
		case info != nil && !info.IsDir():
			return "", nil, fs.ErrNotExist
		case elem == "" || elem == ".":
			continue
		case elem == ".." && at == ".":
			return "", nil, ErrOutside
		case elem == "..":
			at, info = path.Dir(at), nil
			continue
		case !validName(elem), r.hidden(elem):
			return "", nil, fs.ErrNotExist
		}
		next := path.Join(at, elem)
		info, err = fs.Lstat(r.fsys, next)
		if r.judge != nil && (err != nil || r.judge.Check(next, info.Mode().Type()) != nil) {
			return "", nil, r.failure(next, rest, info, err)
		}
		if err != nil {
			return "", nil, err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			at = next
			continue
		}
		links++
		if links > maxLinks {
			return "", nil, ErrLoop
		}
		target, err := fs.ReadLink(r.fsys, next)
		if err != nil {
			return "", nil, err
		}
		target = filepath.ToSlash(target)
		if path.IsAbs(target) || filepath.VolumeName(target) != "" {
			if target, err = r.relative(target); err != nil {
				return "", nil, err
			}
			at = "."
		}
		rest, info = target+"/"+rest, nil
	}
	if info == nil {
		if info, err = fs.Lstat(r.fsys, at); err != nil {
			return "", nil, err
		}
	}
	return at, info, nil
}

// failure says why resolve stopped at name, with rest still to go. It judges the
// whole path by its spelling first, so that the words do not tell what exists.
func (r *Root) failure(name, rest string, info fs.FileInfo, err error) error {
	if whole := path.Join(name, rest); len(whole) <= maxPath && fs.ValidPath(whole) {
		if why := r.judge.CheckMissing(whole); why != nil {
			return why
		}
	}
	if err != nil {
		return err
	}
	return r.judge.Check(name, info.Mode().Type())
}

// relative strips the root from an absolute link target. It compares folders,
// not names, because the root has a spelling for each link that leads to it.
func (r *Root) relative(target string) (string, error) {
	if r.os == nil {
		return "", ErrOutside
	}
	root, err := r.os.Stat(".")
	if err != nil {
		return "", err
	}
	target += "/"
	for i := len(filepath.VolumeName(target)); i < len(target); i++ {
		if target[i] != '/' {
			continue
		}
		info, err := os.Stat(target[:i+1])
		if err != nil {
			break
		}
		if os.SameFile(root, info) {
			return strings.TrimSuffix(target[i+1:], "/"), nil
		}
	}
	return "", ErrOutside
}
