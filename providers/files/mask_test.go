package files_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

const (
	secret = "x7Kq92mfPzQ4"
	dbURL  = "postgres://app:" + secret + "@db/app"
)

func withView(t *testing.T, dir string, opts *files.Options) *resourcetest.Client {
	return serve(t, &resources.Options{View: view.New(0)}, files.New(dir, opts).Routes())
}

func contentOf(t *testing.T, c *resourcetest.Client, path string) *mcp.ResourceContents {
	t.Helper()
	res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "file:///" + path})
	check.Must(t, err)
	return res.Contents[0]
}

func TestMasking(t *testing.T) {
	const text = "password = " + secret + "\nurl = " + dbURL + "\n"
	wide := strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	dir := write(t, t.TempDir(), "a.ini", text, "a.py", text, "plain.py", "x = 1", "latin1.ini", "\xe9\n"+text, "marked.ini", "\xff\xfe"+wide, "unmarked.ini", wide)
	link(t, dir, "link.txt", "a.ini")
	c := withView(t, dir, nil)
	const masked = "password = ***\nurl = postgres://***@db/app\n"
	for path, want := range map[string]string{
		"a.ini":             masked + "2",
		"link.txt":          masked + "2",
		"marked.ini":        masked + "2",
		"latin1.ini":        "\xe9\n" + masked + "2",
		"a.ini?lines=1":     "password = ***\n2",
		"a.py":              "password = " + secret + "\nurl = postgres://***@db/app\n1",
		"plain.py":          "x = 1<nil>",
		"link.txt?grep=pas": `{"matches":[{"uri":"file:///link.txt","lines":["1:password = ***"]}]}1`,
	} {
		got := contentOf(t, c, path)
		same(t, []string{fmt.Sprint(got.Text, string(got.Blob), got.Meta["mcpres/masked"])}, want)
	}
	if err := c.Error("file:///unmarked.ini"); !strings.Contains(err.Message, "UTF-16 without a byte order mark") {
		t.Errorf("got %v", err)
	}

	exact := withView(t, dir, &files.Options{Mask: &mask.Options{Off: true}})
	same(t, []string{exact.Text("file:///a.ini")}, text)
	same(t, found(t, exact, "file:///a.ini?grep=^pass"), "a.ini:1:password = "+secret)
}

// A right guess and a wrong one get the same answer, even beside a pattern that matches the mask.
func TestGrepIsNoOracle(t *testing.T) {
	dir := write(t, t.TempDir(), "a.yaml", "password: "+secret+"\n", "a.log", dbURL+"\n", "a.json", `{"pin":4711,"u":"\/\/u:`+secret+`@h.io"}`)
	for _, opts := range []*files.Options{nil, {MaxFileBytes: 10}} {
		c := withView(t, dir, opts)
		for _, form := range []string{`%s`, `password: (\*\*\*|%s)`, `\*@db|%s`, `"pin":"|%s`, `"u":"//|%s`, `(?i)%s`, `[:\s]%s.`, `[a-z][a-z]:[ a]|%s`, `[a-z]{8}:\s[^a-z]|%s`} {
			for _, rest := range []string{"", "&count=true", "&context=1"} {
				answer := func(guess string) string {
					got := contentOf(t, c, "?grep="+escape(fmt.Sprintf(form, guess))+rest)
					return fmt.Sprint(got.Text, got.Meta)
				}
				same(t, []string{answer(secret[:5]), answer("471")}, answer("x7Kq8"), answer("472"))
			}
		}
		if got := found(t, c, "file:///?grep="+escape(`: \*\*\*`)); len(got) != 1 {
			t.Errorf("a search for the mask finds %q", got)
		}
	}
}

// No part shows a byte of a secret, wherever it is cut, and however far above it the signs are.
func TestPartsOfLargeFilesAreMasked(t *testing.T) {
	const keyLine = "Qk9HVVNLRVlCT0RZQk9HVVNLRVlCT0RZQk9HVVNLRVlCT0RZQk9HVVNLRVlCT0RZ\n"
	filler := strings.Repeat("an ordinary line\n", 15_000)
	key := "-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat(keyLine, 800) + "-----END PRIVATE" + " KEY-----\n"
	block := "password: |\n" + strings.Repeat("  QQQQ QQQQ QQQQ\n", 20_000)
	texts := map[string]string{
		"a.log":  filler + key + filler + "postgres://QQQ:QQQQ@db\n",
		"a.yaml": filler + block + filler,
		"a.json": `{"secrets":[` + strings.Repeat(`"QQQQ",`, 50_000) + `1],"rest":"` + strings.Repeat("an ordinary line ", 5000) + `"}`,
	}
	for name, text := range texts {
		c := withView(t, write(t, t.TempDir(), name, text), &files.Options{MaxFileBytes: 300_000})
		for start := len(text) - 12; start > 0; start -= 30_011 {
			got := contentOf(t, c, fmt.Sprintf("%s?bytes=%d-%d", name, start, start+9))
			for i := range 10 {
				if stored := text[start+i]; got.Text[i] == 'Q' || got.Text[i] != stored && (got.Text[i] != '*' || stored == '\n') {
					t.Fatalf("%s at %d: got %q of %q", name, start, got.Text, text[start:start+10])
				}
			}
			if strings.Contains(got.Text, "*") != (got.Meta["mcpres/masked"] != nil) {
				t.Errorf("%s at %d: %q has %v", name, start, got.Text, got.Meta)
			}
		}
		same(t, found(t, c, "file:///?grep=Q"))
		if p := readPage(t, c, "file:///?grep=ordinary&count=true"); len(p.Matches) != 1 || p.Skipped != nil {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}
