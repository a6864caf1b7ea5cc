package confine

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// These are as in Linux.
const (
	maxLinks = 40
	maxPath  = 4096
)

func validName(name string) bool {
	_, err := filepath.Localize(name)
	return err == nil
}

// resolve follows name one element at a time. It applies the policy and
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
		case !validName(elem):
			return "", nil, fs.ErrNotExist
		}
		next := path.Join(at, elem)
		info, err = fs.Lstat(r.fsys, next)
		if err != nil || r.judge.Check(next, info.Mode().Type()) != nil {
			return "", nil, r.failure(next, rest, info, err)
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
