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

// anyName is the name of a step that stands for all entries of its folder.
const anyName = ""

// A stepSet maps each step to whether it only passes through a plain folder.
type stepSet map[step]bool

func findSteps(paths []string) stepSet {
	steps := stepSet{}
	for _, path := range paths {
		if abs, err := filepath.Abs(path); err == nil {
			steps.follow(abs)
		}
	}
	return steps
}

// follow adds the steps to path, as far as it exists.
func (steps stepSet) follow(path string) {
	dir, rest := splitRoot(path)
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, string(filepath.Separator))
		next := filepath.Join(dir, name)
		if name == "" || name == "." || name == ".." {
			dir = next
			continue
		}
		at := step{dir, name}
		if steps[at] {
			dir = next
			continue
		}
		info, err := os.Lstat(next)
		if steps[at] = err == nil && info.IsDir(); steps[at] {
			dir = next
			continue
		}
		// Windows reports a junction as irregular.
		if err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			return
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks {
			return
		}
		if filepath.IsAbs(target) {
			dir, target = splitRoot(target)
		}
		rest = target + string(filepath.Separator) + rest
	}
	steps[step{dir, anyName}] = false
}

func splitRoot(abs string) (root, rest string) {
	volume := filepath.VolumeName(abs)
	return volume + string(filepath.Separator), abs[len(volume):]
}
