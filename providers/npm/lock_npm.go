package npm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/members"
)

// readNpmLock reads package-lock.json or npm-shrinkwrap.json.
func readNpmLock(ctx context.Context, p *deps.Project, root *manifest, text string) (*deps.Graph, error) {
	var file struct {
		Name     looseText `json:"name"`
		Version  int       `json:"lockfileVersion"`
		Packages tree      `json:"packages"`
	}
	if err := decode(text, &file); err != nil {
		return nil, err
	}
	folders := tree{}
	switch file.Version {
	case 0:
		return nil, errors.New(`line 1: there is no lockfileVersion; "npm install" writes the file again`)
	case 1:
		var old oldEntry
		if err := decode(text, &old); err != nil {
			return nil, err
		}
		if err := folders.addOld("", old.Dependencies); err != nil {
			return nil, err
		}
		// Of a linked folder, the file has neither the version nor the kinds of requirement.
		for dir := range folders {
			if isInstalled(dir) {
				continue
			}
			if m, _, found := readMember(p, dir); found {
				folders[dir] = m.asFolder()
			}
		}
	case 2, 3:
		maps.DeleteFunc(file.Packages, func(_ string, f *folder) bool { return f == nil })
		maps.Copy(folders, file.Packages)
	default:
		line := lineAt(text, int64(strings.Index(text, `"lockfileVersion"`)+1))
		return nil, fmt.Errorf("line %d: lockfileVersion is %d, but only 1 to 3 are read", line, file.Version)
	}

	if folders[""] == nil {
		folders[""] = root.asFolder()
	}
	self := folders[""]
	self.Name = cmp.Or(self.Name, string(file.Name))
	patterns, err := members.Parse(self.Workspaces)
	if err != nil {
		return nil, err
	}
	return folders.graph(ctx, patterns.Match)
}

// An oldEntry is a folder in version 1, which holds the folders inside it.
type oldEntry struct {
	Version, Resolved, Integrity looseText
	Dev, Optional                bool
	Requires                     looseMap
	Dependencies                 map[string]oldEntry
}

// addOld adds what is in the node_modules of owner.
func (t tree) addOld(owner string, entries map[string]oldEntry) error {
	for name, e := range entries {
		dir := strings.TrimPrefix(owner+"/"+modulesDir+name, "/")
		if isTooLong(dir) {
			return errLongPath
		}
		f := &folder{Resolved: e.Resolved, Integrity: string(e.Integrity), Dev: e.Dev, Optional: e.Optional}
		f.Dependencies = e.Requires

		// Only a package from a registry has a version in that field.
		switch protocol, rest, found := strings.Cut(string(e.Version), ":"); {
		case !found:
			f.Version = string(e.Version)
		case protocol == "npm":
			f.Name, f.Version = cutVersion(rest)
		case protocol == "file" && e.Integrity == "":
			t[dir] = &folder{Link: true, Resolved: looseText(path.Clean(rest))}
			dir = path.Clean(rest)
		default:
			f.Resolved = e.Version
		}
		t[dir] = f
		if err := t.addOld(dir, e.Dependencies); err != nil {
			return err
		}
	}
	return nil
}

// cutVersion gives "@types/node" and "22.1.0" for "@types/node@22.1.0".
func cutVersion(s string) (name, version string) {
	if i := strings.IndexByte(s[min(len(s), 1):], '@'); i >= 0 {
		return s[:i+1], s[i+2:]
	}
	return s, ""
}
