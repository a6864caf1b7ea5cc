package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A folder is a workspace to serve. It is made when a row first needs it.
type folder struct {
	groups string
	fill   func(dir string) error
	dir    string
}

func (f *folder) create(parent string) (string, error) {
	if f.dir != "" {
		return f.dir, nil
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	f.dir = dir
	return dir, f.fill(dir)
}

// repeated fills the largest file that may be read with whole copies of unit.
func repeated(unit string) string {
	return strings.Repeat(unit, (scaled(8<<20, 64<<10)-8)/len(unit))
}

// writeCopies makes the files 0.ENDING to 63.ENDING, which share their disk space.
func writeCopies(dir, ending, content string) error {
	first := filepath.Join(dir, "0."+ending)
	err := os.WriteFile(first, []byte(content), 0o644)
	for i := 1; i < worstRequests && err == nil; i++ {
		err = os.Link(first, filepath.Join(dir, fmt.Sprint(i, ".", ending)))
	}
	return err
}

var largeFiles = &folder{groups: "files", fill: func(dir string) error {
	return errors.Join(
		writeCopies(dir, "txt", repeated("A line of plain text, of the length that such lines have.\n")),
		writeCopies(dir, "html", repeated("<i>&</i>\n")),
		writeCopies(dir, "bin", repeated("\x00\x01\xfe\xff")),
		writeCopies(dir, "json", "["+repeated(`{"a":[1]},`)+"0]"),
		writeCopies(dir, "md", strings.Repeat("Twenty bytes of it.\n", 10_000)))
}}

var largeTemplates = &folder{groups: "crinkle", fill: func(dir string) error {
	return writeCopies(dir, "j2", repeated("{% if a.b %}{{ c|upper }}{% endif %}\n"))
}}

// aliases returns YAML in which each of the names stands for ten of the one before.
func aliases(names string) string {
	text := "a: &a [x,x,x,x,x,x,x,x,x,x]\n"
	for _, name := range names {
		text += fmt.Sprintf("%c: &%[1]c [%s*%c]\n", name, strings.Repeat(fmt.Sprintf("*%c,", name-1), 9), name-1)
	}
	return text
}

// This file of about 300 bytes stands for nearly as many items as a file may have.
var aliasedYAML = &folder{groups: "aam", fill: func(dir string) error {
	text := aliases("bcde"[:scaled(4, 2)])
	if !*once {
		text += "f: [*e,*e,*e]\n"
	}
	return os.WriteFile(filepath.Join(dir, "aam.yaml"), []byte(text), 0o644)
}}

var longYAML = &folder{groups: "aam", fill: func(dir string) error {
	text := "keywords:\n" + strings.Repeat("- a keyword here\n", scaled(490_000, 1000))
	return os.WriteFile(filepath.Join(dir, "aam.yaml"), []byte(text), 0o644)
}}

var manyFiles = &folder{groups: "files,crinkle", fill: func(dir string) error {
	// The settings file says that the pages are Jinja.
	settings := filepath.Join(dir, ".crinkle", "config.yaml")
	if err := errors.Join(os.Mkdir(filepath.Dir(settings), 0o755), os.WriteFile(settings, nil, 0o644)); err != nil {
		return err
	}
	for i := range scaled(200_000, 1000) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("page-%d.html", i)), nil, 0o644); err != nil {
			return err
		}
	}
	return nil
}}

// filesOf makes a folder of the files that texts gives, by name.
func filesOf(groups string, texts func() map[string]string) *folder {
	return &folder{groups: groups, fill: func(dir string) error {
		for name, text := range texts() {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
				return err
			}
		}
		return nil
	}}
}

// numbered joins n copies of a format, each with its number.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := range scaled(n, min(n, 300)) {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

var largeLock = filesOf("npm", func() map[string]string {
	entry := `,"node_modules/p%d":{"version":"1.0.0","resolved":"https://registry.example.test/p/-/p-1.0.0.tgz","integrity":"sha512-` +
		strings.Repeat("A", 88) + `","license":"MIT","dependencies":{"p0":"^1","p1":"^1","p2":"^1"},"engines":{"node":">=18"}}` + "\n"
	return map[string]string{
		"package.json":      `{"name":"a","dependencies":{"p3":"^1"}}`,
		"package-lock.json": `{"lockfileVersion":3,"packages":{"":{"dependencies":{"p3":"^1"}}` + numbered(entry, 17_000) + "}}",
	}
})

var badGoMod = filesOf("go", func() map[string]string {
	return map[string]string{"go.mod": "module example.test/a\n" + strings.Repeat("x\n", scaled(120_000, 10))}
})

var largeIgnoreFile = filesOf("files", func() map[string]string {
	return map[string]string{".gitignore": numbered("*%d*/**/?x\n", 140_000), "a.txt": "a\n"}
})

var longSection = filesOf("npm", func() map[string]string {
	return map[string]string{"package.json": "{}", ".npmrc": "[" + strings.Repeat("s", scaled(100_000, 10)) + "]\n" + numbered("k%d=1\n", 30_000)}
})

var doublingWorkspaces = filesOf("npm", func() map[string]string {
	return map[string]string{
		"package.json":      `{"workspaces":["` + strings.Repeat("{a,a}", 40) + `"]}`,
		"package-lock.json": `{"lockfileVersion":3,"packages":{"":{},"` + strings.Repeat("a", 39) + `b":{"version":"1.0.0"}}}`,
	}
})

var aliasedSkills = filesOf("skills", func() map[string]string {
	texts := map[string]string{}
	for i := range scaled(300, 3) {
		texts[fmt.Sprintf("skills/s%d/SKILL.md", i)] = fmt.Sprintf("---\nname: s%d\ndescription: d\n%s---\n", i, aliases("bcde"))
	}
	texts["skills/plain/SKILL.md"] = "---\nname: plain\ndescription: d\n---\n"
	return texts
})

var longLists = &folder{groups: "crinkle", fill: func(dir string) error {
	return writeCopies(dir, "j2", "{{["+strings.Repeat("a,", scaled(55_000, 10))+"]}}")
}}

var misspeltBlocks = filesOf("crinkle", func() map[string]string {
	return map[string]string{
		"base.j2": numbered("{%% block content_%d_a %%}{%% endblock %%}\n", 8000),
		"page.j2": `{% extends "base.j2" %}` + numbered("{%% block contnet_%d_a %%}{%% endblock %%}\n", 8000),
	}
})

var longString = filesOf("files", func() map[string]string {
	return map[string]string{"a.json": `["` + strings.Repeat("a", scaled(4<<20, 10)) + `"]`}
})

var denseAIR = filesOf("air", func() map[string]string {
	return map[string]string{
		".air/air-config.json":              `{"a":[` + repeated("1,")[2:] + "1]}",
		".air/tasks/20260101-001-0900-a.md": repeated("##\n"),
	}
})

var manySecrets = &folder{groups: "files", fill: func(dir string) error {
	return writeCopies(dir, "yaml", repeated("pwd: x\n"))
}}

var largePackage = filesOf("go", func() map[string]string {
	return map[string]string{"go.mod": "module example.test/a\ngo 1.25\n", "a.go": "package a\n" + numbered("func F%d()\n", 200_000)}
})
