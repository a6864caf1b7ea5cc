package gomod_test

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/locktest"
	"github.com/mcpres/mcpres/internal/testing/projecttest"
	"github.com/mcpres/mcpres/providers/gomod"
	"github.com/mcpres/mcpres/providers/gomod/internal/godoc"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

const moneySource = `// Package money adds up each [Amount].
package money

// The currencies.
const (
	Euro = iota
	// Deprecated: use Euro.
	Mark
	secret
)

// An Amount is some money.
type Amount struct {
	// Cents is how much.
	Cents int ` + "`json:\"cents\"`" + `
	Note  string // for people
	rate  int
	counter
}

type counter struct{}

// Count is promoted.
func (counter) Count() int { return 0 }

// Parse reads an amount.
func Parse(text string) (*Amount, error) { return nil, nil }

//line other.y:900
// Add adds b.
//
// Deprecated: it
// overflows.
func (a *Amount) Add(b Amount) {
	a.Cents += b.Cents
}
`

var moneyCache = files{
	"x.io/money@v1.0.0/money.go": "package money\nfunc Outdated() {}\n",
	"x.io/money@v1.1.0/money.go": moneySource,
	"x.io/money@v1.1.0/gen.go":   "//go:build ignore\n\npackage main\nfunc Generate() {}\n",
	"x.io/money@v1.1.0/money_test.go": "package money_test\n\nfunc TestNothing() {}\n\n" +
		"func ExampleAmount_Add() {\n\tprintln(2)\n\t// Output: 2\n}\n\nfunc Example() { println(1) }\n",
	"x.io/money@v1.1.0/bank/rates/rates_windows.go": "package rates\nfunc Registry() {}\n",
	"x.io/money@v1.1.0/internal/x/x.go":             "package x\n",
}

var shop = files{
	"go.mod":         "module shop\ngo 1.25\nrequire x.io/money v1.1.0\nrequire x.io/absent v1.0.0\n",
	".gitignore":     "local.go\nprivate/\n",
	"README.md":      "HUSH",
	"cart/cart.go":   "package cart\nconst Key = \"ghp_" + strings.Repeat("aB3", 12) + "\"\n",
	"cart/local.go":  "package cart\nconst HUSH = 1\n",
	"cart/broken.go": "package cart\n\nfunc {\n",
	"private/p.go":   "package p\nconst HUSH = 1\n",
	"bad/bad.go":     "package bad\n\nfunc {\n",
	"tools/go.mod":   "module shop/tools\ngo 1.25\nrequire x.io/lint v1.0.0\n",
	"tools/t.go":     "package tools\n",
}

func connectToShop(t *testing.T) projecttest.Client {
	isolate(t)
	t.Setenv("GOMODCACHE", moneyCache.Dir(t))
	t.Setenv("GOOS", "linux")
	return connect(t, shop.Dir(t))
}

func TestDocsOfAPackage(t *testing.T) {
	const want = `package money // import "x.io/money"
From x.io/money v1.1.0.

Package money adds up each Amount.

The package's examples are the symbol examples.

For a declaration's comment, examples and source, add ?symbol=Name or ?symbol=Type.Method.

// Mark: Deprecated: use Euro.
const (
	Euro = iota
	Mark
)

type Amount struct {
	Cents int
	Note string
}
func Parse(text string) (*Amount, error)
// Deprecated: it overflows.
func (a *Amount) Add(b Amount)
func (Amount) Count() int
`
	if got := connectToShop(t).Text("go://docs/x.io/money"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDocs(t *testing.T) {
	c := connectToShop(t)
	for uri, parts := range map[string][]string{
		"x.io/money?symbol=Amount.Add": {
			"Source: go://code/x.io/money@v1.1.0/money.go (lines 34-36)\n\nfunc (a *Amount) Add(b Amount)\n    Add adds b.\n\n    Deprecated: it overflows.\n",
			"func ExampleAmount_Add() {\n\tprintln(2)\n\t// Output: 2\n}",
		},
		"x.io/money?symbol=Amount":      {"// Cents is how much.", `json:"cents"`, "    An Amount is some money.\n\nfunc Parse("},
		"x.io/money?symbol=Amount.Note": {"type Amount struct {\n\tNote string\n\t// ...\n}\n    for people\n"},
		"x.io/money?symbol=Mark":        {"Euro = iota", "// Deprecated: use Euro.", "    The currencies."},
		"x.io/money?symbol=examples":    {"func Example() {"},
		"x.io/money/bank":               {"is no package", "\nx.io/money/bank/rates\n"},
		"x.io/money/bank/rates":         {"This is its API on windows.", "func Registry()"},
		"text/scan":                     {"From the standard library of go1.25.3.", "func Old()"},
		"shop/cart":                     {`const Key = "***"`, "1 of its Go files are not served", "cart/broken.go: line 3: "},
		"shop/tools?project=tools":      {"package tools"},
	} {
		c.WantIn("go://docs/"+uri, parts...)
		if got := c.Text("go://docs/" + uri); strings.Contains(got, "HUSH") || strings.Contains(got, "func New") {
			t.Errorf("%s: %s", uri, got)
		}
	}
	for uri, want := range map[string]string{
		"go://docs/x.io/absent/sub":          "go mod download",
		"go://docs/x.io/money?symbol=secret": `no exported "secret". From x.io/money v1.1.0.`,
		"go://docs/x.io/lint/rules":          "go://docs/x.io/lint/rules?project=tools",
		"go://docs/shop/tools":               "go://docs/shop/tools?project=tools",
		"go://docs/shop/bad":                 "bad/bad.go: line 3: ",
		"go://docs/shop/private":             "git's ignore rules",
		"go://code/shop/README.md":           "not found",
		"go://code/shop/":                    "not found",
		"go://code/shop/cart/local.go":       "git's ignore rules",
	} {
		c.WantError(uri, want)
	}
	for uri, want := range map[string]string{
		"scan":                    "text/scan",
		"x.io/mony":               "x.io/money",
		"x.io/money/bank/rate":    "x.io/money/bank/rates",
		"x.io/money?symbol=Add":   "x.io/money?symbol=Amount.Add",
		"x.io/money?symbol=parse": "x.io/money?symbol=Parse",
		"x.io/money.Amount.Cents": "x.io/money?symbol=Amount.Cents",
	} {
		if data := string(c.Error("go://docs/" + uri).Data); !strings.Contains(data, `["go://docs/`+want+`"`) {
			t.Errorf("%s: got %s, want %s first", uri, data, want)
		}
	}
}

func TestDocsComplete(t *testing.T) {
	c := connectToShop(t)
	for _, test := range []struct{ name, prefix, want string }{
		{"package", "x.io/", "x.io/absent x.io/money"},
		{"package", "x.io/money/", "x.io/money/bank/rates"},
		{"package", "te", "text/scan"},
		{"package", "shop/", "shop/bad shop/cart"},
		{"symbol", "amount.c", "Amount.Cents Amount.Count"},
		{"project", "t", "tools"},
	} {
		got := check.Value(c.ClientSession.Complete(t.Context(), &mcp.CompleteParams{
			Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "go://docs/{+package}{?symbol,project}"},
			Argument: mcp.CompleteParamsArgument{Name: test.name, Value: test.prefix},
			Context:  &mcp.CompleteContext{Arguments: map[string]string{"package": "x.io/money"}},
		})).Completion.Values
		if !slices.Equal(got, strings.Fields(test.want)) {
			t.Errorf("%s=%s: got %q, want %s", test.name, test.prefix, got, test.want)
		}
	}
}

func TestTheSourceOfASymbolCanBeRead(t *testing.T) {
	isolate(t)
	t.Setenv("GOMODCACHE", moneyCache.Dir(t))
	mux := resources.NewMux(&resources.Options{View: view.New(0)})
	check.Must(t, mux.Add("go://", gomod.New(files{"a/go.mod": shop["go.mod"], "a/a.go": "package a\n\nvar Own int\n", "go.mod": "module top\n"}.Dir(t), nil).Routes()...))
	c := resourcetest.Connect(t, mux.NewServer(&mcp.Implementation{Name: "test"}, nil), nil)
	for uri, want := range map[string]string{
		"x.io/money?symbol=Amount.Add&project=a": "func (a *Amount) Add(b Amount) {\n\ta.Cents += b.Cents\n}\n",
		"shop?symbol=Own&project=a":              "var Own int\n",
		"text/scan?symbol=Old":                   "func Old() {}\n",
	} {
		source := regexp.MustCompile(`Source: (\S+)`).FindStringSubmatch(c.Text("go://docs/" + uri))[1]
		if got := c.Text(source); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestTheStandardLibraryIsTheProjectsOwn(t *testing.T) {
	isolate(t)
	cacheDir := t.TempDir()
	t.Setenv("GOMODCACHE", cacheDir)
	c := connect(t, files{"go.mod": "module a\ngo 1.26\n"}.Dir(t))
	c.WantIn("go://docs/text/scan", "of go1.25.3", "built with go1.26.0, which has not been downloaded")
	toolchain := goRoot.Write(t, cacheDir+"/golang.org/toolchain@v0.0.1-go1.26.0."+runtime.GOOS+"-"+runtime.GOARCH)
	files{"VERSION": "go1.26.0"}.Write(t, toolchain)
	c.WantIn("go://docs/text/scan", "of go1.26.0", "func New()")
	t.Setenv("GOTOOLCHAIN", "local")
	c.WantIn("go://docs/text/scan", "of go1.25.3.\n\n")
}

func TestTheStandardLibraryIsFoundOnThePath(t *testing.T) {
	isolate(t)
	root, bin := os.Getenv("GOROOT"), t.TempDir()
	files{"bin/go": ""}.Write(t, root)
	check.Must(t, os.Chmod(root+"/bin/go", 0o755))
	check.Must(t, os.Symlink(root+"/bin/go", bin+"/go"))
	t.Setenv("GOROOT", "")
	t.Setenv("PATH", bin)
	connect(t, app.Dir(t)).WantIn("go://docs/text/scan", "func Old()")
}

func TestDocsOfTooManyDeclarationsAreRefused(t *testing.T) {
	isolate(t)
	dir := files{"go.mod": "module a\n", "a.go": "package a\n" + strings.Repeat("var A,B,C,D,E,F,G,H,I,J,K,L,M,N,O,P,Q,R,S,T T\n", 50_000)}.Dir(t)
	projecttest.Settle(t, dir)
	c := connect(t, dir)
	used := projecttest.Allocated(func() {
		var reads sync.WaitGroup
		for range 64 {
			reads.Go(func() { c.WantError("go://docs/a", "over the limit of 1000000 syntax nodes") })
		}
		reads.Wait()
	})
	if used > 400<<20 {
		t.Errorf("64 reads allocated %d MiB", used>>20)
	}
}

func TestDocsOfTooManyPromotedMethodsAreRefused(t *testing.T) {
	isolate(t)
	source := "package a\ntype t struct{ *t }\n" + locktest.Repeat(5000, "func (t) M%d() {}\ntype A%[1]d struct{ t }\n")
	connect(t, files{"go.mod": "module a\n", "a.go": source}.Dir(t)).WantError("go://docs/a", "over the limit")
}

func FuzzDocs(f *testing.F) {
	f.Add(moneySource, moneyCache["x.io/money@v1.1.0/money_test.go"])
	f.Add("package a\ntype I[T any] interface{ ~int; M() }\ntype A = struct{ X, y int }\nvar V, w = &T{}, f()\n", "")
	f.Fuzz(func(t *testing.T, source, test string) {
		var b godoc.Builder
		_ = b.Add("a_test.go", []byte(test))
		if b.Add("a.go", []byte(source)) != nil {
			return
		}
		for _, symbol := range check.Value(b.Build(t.Context(), "a")).Symbols {
			if symbol.First < 1 || symbol.Last < symbol.First || symbol.File == "" {
				t.Errorf("%s is at %s:%d-%d", symbol.Name, symbol.File, symbol.First, symbol.Last)
			}
		}
	})
}
