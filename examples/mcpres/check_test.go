package main

import (
	"path/filepath"
	"testing"
)

func TestCheck(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"pages/a.html": "{% set b = 1 %}\n{{ a|to_json }}", "pom.html": "${#a}", "pages/b.j2": "{{ }}", "ok.j2": "a \n", "notes.txt": "", ".gitignore": "out", "out/c.j2": "",
	} {
		save(t, dir, name, text)
	}
	const warning = "pages/a.html:2:6: warning: unknown filter `to_json`; did you mean `tojson`? [Linter/UnknownFilter]\n"
	const failure = "pages/b.j2:1:4: error: expected an expression, found `}}` [Parser/ExpectedExpression]\n"
	for _, c := range []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{nil, 1, warning + failure, "errors: 1, warnings: 1, files checked: 3"},
		{nil, 1, warning + failure, "not checked (1): not known to be Jinja"},
		{[]string{"pom.html"}, 0, "", "no template was checked"},
		{[]string{"./pages/a.html", "ok.j2"}, 1, warning, ""},
		{[]string{"**/*.j2"}, 1, failure, ""},
		{[]string{filepath.Join(dir, "pages"), "-jinja-dialect", "ansible"}, 1, failure, ""},
		{[]string{"-severity", "info", "ok.j2"}, 0, "ok.j2:1:2: info: the line ends in white space [Style/TrailingWhitespace]\n", ""},
		{[]string{"-json", "ok.j2"}, 0, `{"dialects":[],"files":1,"summary":{"errors":0,"warnings":0,"info":1},"diagnostics":[]}` + "\n", ""},
		{[]string{"gone"}, 2, "", "no such file"},
		{[]string{"notes.txt"}, 2, "", "-jinja-ext"},
		{[]string{"out/c.j2"}, 2, "", "ignore rules"},
		{[]string{"-jinja-dialect", "nosuch"}, 2, "", "ansible"},
	} {
		cmd := mcpres(t, append([]string{"check"}, c.args...)...)
		cmd.Dir = dir
		stdout, stderr := output(t, cmd, c.code)
		if stdout != c.stdout {
			t.Errorf("%q: got %q, want %q", c.args, stdout, c.stdout)
		}
		contains(t, stderr, c.stderr)
	}
	if stdout, _ := output(t, mcpres(t, "check", dir), 1); stdout != warning+failure {
		t.Errorf("a folder outside the working directory: %q", stdout)
	}
}
