package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// TestMain makes the test binary the command itself when asked to, so that the
// tests run main in a process of its own, under the race detector if that is on.
func TestMain(m *testing.M) {
	if os.Getenv("MCPRES_TEST_RUN_MAIN") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// mcpres prepares the command, in empty working, home and temporary folders.
// The test fails if it leaves a temporary file.
func mcpres(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	check.Must(t, err)
	home, tmp := t.TempDir(), t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "MCPRES_TEST_RUN_MAIN=1", "GORACE=atexit_sleep_ms=0", "MCPRES_TOKEN=", "AIR_PROJECT_ROOT=",
		"HOME="+home, "USERPROFILE="+home, "TMPDIR="+tmp, "TMP="+tmp)
	t.Cleanup(func() {
		cancel()
		if left, _ := os.ReadDir(tmp); len(left) > 0 {
			t.Errorf("%q left %v", args, left)
		}
	})
	return cmd
}

// output runs cmd, which must exit with the given code.
func output(t *testing.T, cmd *exec.Cmd, code int) (stdout, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%q: %v, want exit code %d\n%s", cmd.Args[1:], err, code, &errOut)
	}
	return out.String(), errOut.String()
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

// save writes a file whole, by rename.
func save(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	check.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check.Must(t, os.WriteFile(path+"~", []byte(text), 0o600))
	check.Must(t, os.Rename(path+"~", path))
	return dir
}

func TestHelp(t *testing.T) {
	for args, wants := range map[string][]string{
		"-version":   {"mcpres devel (go1."},
		"-h":         {"mcpres serve", "mcpres list", "mcpres read", "mcpres watch", "-version"},
		"serve -h":   {"-http address", "-stateless", "MCPRES_TOKEN", "-allow-write", "-tools", "-jinja-ext list"},
		"list -h":    {"-json", "-groups list", "-demo"},
		"help read":  {"mcpres read [flags] URI", "-o file", "-dir folder"},
		"watch x -h": {"mcpres watch [flags] URI"},
	} {
		stdout, _ := output(t, mcpres(t, strings.Fields(args)...), 0)
		contains(t, stdout, wants...)
	}
}

func TestFailures(t *testing.T) {
	for _, tt := range []struct {
		args string
		code int
		want string
	}{
		{"", 2, "no command given"},
		{"reed", 2, `unknown command "reed"`},
		{"read", 2, "no URI given"},
		{"read a://b c://d", 2, `unexpected argument "c://d"`},
		{"list -http :1", 2, "not defined: -http"},
		{"list -groups aam,nope", 2, `no group is named "nope"`},
		{"list -groups ,", 2, "the list is empty"},
		{"list -jinja-ext *.j2", 2, "not a file ending"},
		{"list -dir nowhere", 2, "-dir nowhere: no such folder"},
		{"list -demo -dir .", 2, "cannot be used with -dir"},
		{"serve -stateless", 2, "-stateless needs -http"},
		{"serve -http 8080", 2, "such as :8080"},
		{"serve -http 0.0.0.0:0", 2, "set MCPRES_TOKEN"},
		{"read -demo aam://confg", 1, "Resource not found: aam://confg\nDid you mean:\n  aam://config"},
		{"read aam://%zz", 1, "invalid URI"},
		{"read go://manifest", 1, "add -groups go"},
		{"watch -demo aam://no/such/route", 1, "Resource not found"},
		{"read -demo aam://config -o no/such/folder", 1, "no/such/folder"},
	} {
		stdout, stderr := output(t, mcpres(t, strings.Fields(tt.args)...), tt.code)
		contains(t, stderr, "mcpres: ", tt.want)
		if stdout != "" {
			t.Errorf("%s printed %q", tt.args, stdout)
		}
	}
}

func TestReadDemo(t *testing.T) {
	stdout, stderr := output(t, mcpres(t, "read", "-demo", "aam://packages/installed"), 0)
	var packages []struct{ Name string }
	check.Must(t, json.Unmarshal([]byte(stdout), &packages))
	if !slices.Contains(packages, struct{ Name string }{"house-style"}) || stderr != "" {
		t.Errorf("got %s%s", stdout, stderr)
	}

	cmd := mcpres(t, "read", "-demo", "libregnum://screenshot/current", "-o", "frame.png")
	output(t, cmd, 0)
	data, err := os.ReadFile(filepath.Join(cmd.Dir, "frame.png"))
	check.Must(t, err)
	_, err = png.Decode(bytes.NewReader(data))
	check.Must(t, err)
}

func TestReadOutput(t *testing.T) {
	dir := t.TempDir()
	for content, want := range map[string]string{"": "", "a": "a\n", "a\r\n": "a\r\n", "\x00\xff": "\x00\xff"} {
		save(t, dir, "f", content)
		if got, _ := output(t, mcpres(t, "read", "-dir", dir, "file:///f", "-groups", "files"), 0); got != want {
			t.Errorf("printed %q, want %q", got, want)
		}
		copied := filepath.Join(dir, "copy")
		_, stderr := output(t, mcpres(t, "read", "-dir", dir, "-groups", "files", "-v", "-o", copied, "file:///f"), 0)
		contains(t, stderr, "uri=file:///f")
		if got, err := os.ReadFile(copied); string(got) != content || err != nil {
			t.Errorf("saved %q, %v; want %q", got, err, content)
		}
	}
}

func TestList(t *testing.T) {
	for args, want := range map[string]string{
		"list -json":                   "[file]",
		"list -json -demo":             "[aam air crinkle file libregnum python skill]",
		"list -json -demo -groups air": "[air]",
		"list -json -groups libregnum": "[libregnum]",
	} {
		stdout, _ := output(t, mcpres(t, strings.Fields(args)...), 0)
		var all listing
		check.Must(t, json.Unmarshal([]byte(stdout), &all))
		var schemes []string
		for _, r := range all.Resources {
			schemes = append(schemes, r.URI[:strings.Index(r.URI, ":")])
		}
		slices.Sort(schemes)
		if got := fmt.Sprint(slices.Compact(schemes)); got != want {
			t.Errorf("%s: schemes %s, want %s", args, got, want)
		}
	}

	stdout, _ := output(t, mcpres(t, "list", "-groups", "files", "-dir", save(t, t.TempDir(), "é.md", "")), 0)
	const want = `RESOURCE           TYPE              NAME
file:///%C3%A9.md  text/markdown     é.md
file:///           application/json  Files

TEMPLATE                                                      TYPE              NAME
file:///{+path}{?glob,grep,icase,context,count,limit,cursor}  -                 File or folder
file:///{?glob,grep,icase,context,count,limit,cursor}         application/json  Files
`
	if stdout != want {
		t.Errorf("got\n%s\nwant\n%s", stdout, want)
	}
}

func TestWorkspaceFolder(t *testing.T) {
	project := func(name string) string {
		dir := save(t, t.TempDir(), "aam.yaml", "name: "+name)
		return save(t, dir, ".air/air-config.json", `{"name":"`+name+`"}`)
	}
	cwd, env, flag := project("from-cwd"), project("from-env"), project("from-flag")
	for _, tt := range []struct{ uri, env, dir, want string }{
		{"air://config", "", "", "from-cwd"},
		{"air://config", env, "", "from-env"},
		{"air://config", env, flag, "from-flag"},
		{"aam://manifest", env, "", "from-cwd"},
		{"aam://manifest", env, flag, "from-flag"},
	} {
		cmd := mcpres(t, "read", tt.uri, "-dir", tt.dir)
		cmd.Dir, cmd.Env = cwd, append(cmd.Env, "AIR_PROJECT_ROOT="+tt.env)
		stdout, _ := output(t, cmd, 0)
		contains(t, stdout, tt.want)
	}
}

func TestJinjaEndings(t *testing.T) {
	dir := save(t, save(t, t.TempDir(), "a.tpl", "{% block mine %}{% endblock %}"), "b.j2", "")
	output(t, mcpres(t, "read", "-dir", dir, "crinkle://template/a.tpl/ast"), 1)
	stdout, _ := output(t, mcpres(t, "read", "-dir", dir, "-jinja-ext", "tpl, .txt", "crinkle://template/a.tpl/ast"), 0)
	contains(t, stdout, `"mine"`)
	output(t, mcpres(t, "read", "-dir", dir, "-jinja-ext", "tpl", "crinkle://template/b.j2/ast"), 1)
}
