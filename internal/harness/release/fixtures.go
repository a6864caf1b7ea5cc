package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A fixture is a folder to serve, and what to ask of it beyond what it lists.
type fixture struct {
	name         string
	project      string                 // the folder to serve, from the fixture's root
	groups       string                 // for -groups
	fill         func(*workspace) error // makes its files
	uris         []string
	minResources int  // fewer means that the fixture is broken
	live         bool // its values change by themselves, so only their types are compared
}

const fileGroups = "aam,air,crinkle,files"

var fixtures = []fixture{
	demoFixture,
	{name: "storefront", project: "home/projects/storefront", groups: "aam", fill: copyShared("aam"), minResources: 8},
	{name: "bad-manifest", project: "home/projects/bad-manifest", groups: "aam", fill: copyShared("aam"), minResources: 5},
	{name: "shop-review", project: "home/projects/shop-review", groups: "air", fill: fillShopReview, minResources: 5},
	{name: "broken-templates", project: "broken", groups: "crinkle", fill: copyShared("jinja"), minResources: 80},
	{name: "empty", project: ".", groups: fileGroups, fill: func(*workspace) error { return nil }, uris: []string{"air://config"}},
	{
		name: "odd-files", project: "project", groups: "files", fill: fillOddFiles, minResources: 10,
		uris: []string{
			"file:///sub", "file:///sub/", "file:///.env", "file:///../outside.txt", "file:///%2E%2E/outside.txt", "file:///out",
			"file:///a b.txt", "file:///sub%2Fc.json", "file:///a%20b.txt?unknown=1", "file:///a%20b.txt#part", "file:///%zz", "FILE:///empty",
		},
	},
	{
		name: "game", project: ".", groups: "libregnum", fill: func(*workspace) error { return nil }, minResources: 9, live: true,
		uris: []string{
			"libregnum://ecs/object/ferry-1", "libregnum://ecs/object/ferry-1/transform", "libregnum://ecs/object/ferry-1/components",
			"libregnum://ecs/object/ferry-1/components/None", "libregnum://ecs/object/does-not-exist",
			"libregnum://ecs/world/harbour?limit=2", "libregnum://ecs/world/harbour?limit=x", "libregnum://ecs/world/harbour?limit=0",
			"libregnum://ecs/world/harbour?cursor=x", "libregnum://ecs/world/harbour?component=None", "libregnum://screenshot/current?max=0",
		},
	},
}

var demoFixture = fixture{
	name: "demo", project: "project", groups: fileGroups, minResources: 35,
	fill: func(w *workspace) error {
		if err := os.CopyFS(w.root, os.DirFS(*demoDir)); err != nil {
			return err
		}
		return w.commitAndChange("aam.yaml")
	},
	uris: []string{
		"aam://config", "aam://confg", "aam://packages/@studio/code-review", "aam://packages/%40studio%2Fcode-review", "aam://packages/..",
		"air://context", "air://review/1", "crinkle://template/aam.yaml/ast", "crinkle://template/../x.html/ast", "file:///templates",
	},
}

// A workspace is a fixture on disk. Its home folder is root/home.
type workspace struct {
	name, root, dir string
	flags           []string
	live            bool
}

func (f fixture) create(root string) (*workspace, error) {
	w := &workspace{name: f.name, root: root, dir: filepath.Join(root, f.project), flags: []string{"-groups", f.groups}, live: f.live}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return nil, err
	}
	return w, f.fill(w)
}

func (w *workspace) env() []string {
	return []string{"HOME=" + filepath.Join(w.root, "home"), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
}

// commitAndChange makes the project a git repository with one changed file.
func (w *workspace) commitAndChange(name string) error {
	for _, args := range []string{"init -q -b main", "add -A", "-c user.name=ci -c user.email=ci@example.invalid commit -qm first"} {
		cmd := exec.Command("git", strings.Fields(args)...)
		cmd.Dir, cmd.Env = w.dir, w.env()
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, out)
		}
	}
	path := filepath.Join(w.dir, name)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, "# A change.\n"...), 0o644)
}

// copyShared copies a set of the reference data, whose files call their home /home/user.
func copyShared(set string) func(*workspace) error {
	return func(w *workspace) error {
		if err := os.CopyFS(w.root, os.DirFS(filepath.Join(*sharedDir, set))); err != nil {
			return err
		}
		return filepath.WalkDir(w.root, func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, bytes.ReplaceAll(data, []byte("/home/user"), []byte(filepath.Join(w.root, "home"))), 0o644)
		})
	}
}

func fillShopReview(w *workspace) error {
	if err := copyShared("air")(w); err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Join(w.root, "links.json"))
	if err != nil {
		return err
	}
	var links []struct{ Link, Target string }
	if err := json.Unmarshal(data, &links); err != nil {
		return err
	}
	for _, l := range links {
		link := filepath.Join(w.root, l.Link)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(l.Target, link)); err != nil {
			return err
		}
	}
	return w.commitAndChange("analysis/reviews/orders-api.md")
}

func fillOddFiles(w *workspace) error {
	for name, content := range map[string]string{
		"../outside.txt": "outside\n",
		".env":           "TOKEN=x\n",
		"a b.txt":        "a space\n",
		"100%#?.txt":     "reserved characters\n",
		"résumé.md":      "# Résumé\n",
		"empty":          "",
		"crlf.csv":       "a,b\r\n1,2\r\n",
		"bom.txt":        "\xef\xbb\xbfwith a mark\n",
		"utf16.txt":      "\xff\xfeh\x00i\x00\n\x00",
		"latin1.txt":     "caf\xe9\n",
		"pixel.png":      "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
		"data.bin":       "\x00\x01\x02\xff",
		"large.txt":      strings.Repeat("sixteen bytes..\n", 1<<14),
		"too-large.txt":  strings.Repeat("sixteen bytes..\n", 1<<19+1),
		"sub/c.json":     `{"password": "as it is", "n": 1.50}`,
		"sub/deep/d.go":  "package d\n",
	} {
		path := filepath.Join(w.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return errors.Join(os.Symlink("../outside.txt", filepath.Join(w.dir, "out")), os.Symlink("a b.txt", filepath.Join(w.dir, "in")))
}
