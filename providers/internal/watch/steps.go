package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxLinks = 40 // as in Linux

// A step is the look-up of name in dir, a path that is free of links.
type step struct{ dir, name string }

// These names of a step stand for all the entries of its folder.
const (
	anyName  = ""  // their names and their contents
	nameList = "/" // their names only
)

// isEntry reports whether name, of a step, is that of one entry.
func isEntry(name string) bool { return name != anyName && name != nameList }

// A stepSet maps each step to whether only names matter to it, as when it
// passes through a plain folder.
type stepSet map[step]bool

func findSteps(paths []string) stepSet {
	steps := stepSet{}
	for _, path := range paths {
		if abs, err := filepath.Abs(path); err == nil {
			steps.addPath(abs, anyName, anywhere)
		}
	}
	return steps
}

func anywhere(step) bool { return true }

// addPath adds the steps to path that keep accepts. If path is a folder, it
// also adds the step in it that has the name last.
func (steps stepSet) addPath(path, last string, keep func(step) bool) {
	if dir, ok := steps.follow(path, keep); ok && keep(step{dir, last}) {
		steps[step{dir, last}] = last == nameList
	}
}

// follow goes to path as the system would, as far as it exists, and adds the
// steps that keep accepts. If path is a folder, follow returns its name free
// of links.
func (steps stepSet) follow(path string, keep func(step) bool) (dir string, isFolder bool) {
	dir, rest := splitRoot(path)
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, string(filepath.Separator))
		next := filepath.Join(dir, name)
		at := step{dir, name}
		if name == "" || name == "." || name == ".." || steps[at] {
			dir = next
			continue
		}
		info, err := os.Lstat(next)
		plainFolder := err == nil && info.IsDir()
		if keep(at) {
			steps[at] = plainFolder
		}
		if plainFolder {
			dir = next
			continue
		}
		// Windows reports a junction as irregular.
		if err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			return "", false
		}
		target, err := os.Readlink(next)
		links++
		if err != nil || links > maxLinks {
			return "", false
		}
		if filepath.IsAbs(target) {
			dir, target = splitRoot(target)
		}
		rest = target + string(filepath.Separator) + rest
	}
	return dir, true
}

func splitRoot(abs string) (root, rest string) {
	volume := filepath.VolumeName(abs)
	return volume + string(filepath.Separator), abs[len(volume):]
}
