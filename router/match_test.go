package router_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpres/mcpres/router"
)

func parse(tb testing.TB, pattern string) *router.Pattern {
	tb.Helper()
	p, err := router.Parse(pattern)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func newTree(tb testing.TB, patterns ...string) *router.Tree[string] {
	tb.Helper()
	tree := new(router.Tree[string])
	for _, pattern := range patterns {
		if err := tree.Add(parse(tb, pattern), pattern); err != nil {
			tb.Fatal(err)
		}
	}
	return tree
}

// outcome shows a match as "x=1 y=2", "none" or "invalid".
func outcome(tree *router.Tree[string], uri string) (pattern, shown string) {
	pattern, values, err := tree.Match(uri, nil)
	switch {
	case errors.Is(err, router.ErrNoMatch):
		return "", "none"
	case err != nil && strings.HasPrefix(err.Error(), "invalid URI: "):
		return "", "invalid"
	}
	var pairs []string
	for _, v := range values {
		pairs = append(pairs, v.Name+"="+v.Text)
	}
	return pattern, strings.Join(pairs, " ")
}

func TestMatch(t *testing.T) {
	for pattern, cases := range map[string]map[string]string{
		"a://i/{x}": {
			"a://i/7": "x=7", "A://I/Q": "x=Q", "a://%49/7": "x=7", "a://i/7/": "x=7", "a://i/7?u=1#f": "x=7",
			"a://i/%2525+": "x=%25+", "a://i/a%2fb": "x=a/b", "a://i/é @:,=": "x=é @:,=", "a://i/%0A": "x=\n", "a://i/\u00a0": "x=\u00a0",
			"a://i/": "none", "a://i/7//": "none", "a://i/7/8": "none", "b://i/7": "none", "a:/i/7": "none", "a://i%2F7": "none",
			"a://i/%": "invalid", "a://i/%4": "invalid", "a://i/%4g": "invalid", "a://i/{x}": "invalid", "a://i/7?\t": "invalid",
			"a://i/\u0085": "invalid", "a://i/\x7f": "invalid", "": "invalid", "a": "invalid", "://i/7": "invalid", "i/7": "invalid",
		},
		"a://h/café":          {"a://h/caf%C3%A9": "", "a://h/%63afé": "", "a://h/Café": "none"},
		"a://h/x%2Fy":         {"a://h/x%2fy": "", "a://h/x/y": "none"},
		"a://h/dir/":          {"a://h/dir/": "", "a://h/dir": "none"},
		"a://{t}.Example/x":   {"a://Q.eXAMPLE/x": "t=Q", "a://q.example/X": "none"},
		"urn:isbn:{n}":        {"URN:isbn:1-2": "n=1-2", "urn:ISBN:1": "none"},
		"a:{+rest}":           {"a://x/y": "rest=//x/y", "a:": "none"},
		"file:///{+p}":        {"file:///a/b/": "p=a/b/", "file:///": "none"},
		"a://r/{a}-{b}":       {"a://r/x-y-z": "a=x-y b=z", "a://r/x-y%2Dz": "a=x b=y-z", "a://r/x%2Dy": "none", "a://r/x--": "a=x b=-", "a://r/-y": "none"},
		"a://r/{a}2{b}":       {"a://r/x2y%20z": "a=x b=y z", "a://r/x%20z": "none"},
		"a://r/{a}é{b}":       {"a://r/xéy": "a=x b=y", "a://r/x%C3%A9y": "a=x b=y"},
		"a://r/v{n}.txt":      {"a://r/v1.2.txt": "n=1.2", "a://r/%761%2Etxt": "n=1", "a://r/v.txt": "none", "a://r/V1.txt": "none"},
		"a://d/{n}{.e}":       {"a://d/a.b.c": "n=a.b e=c", "a://d/a": "n=a", "a://d/.rc": "n=.rc", "a://d/a.": "n=a.", "a://d/a%2Eb": "n=a.b"},
		"a://d/r{.e*}":        {"a://d/r.tar.gz": "e=tar e=gz", "a://d/r": ""},
		"a://t/{+p}/ast":      {"a://t/x/ast/ast": "p=x/ast", "a://t/x%2Fy/%61st": "p=x/y", "a://t/x%2Fast": "none", "a://t//ast": "none"},
		"a://t/{+p}/{n}/z":    {"a://t/1/2/3/z": "p=1/2 n=3", "a://t/1/z": "none"},
		"a://t/{+p}{.e}":      {"a://t/a.b/c": "p=a.b/c", "a://t/a.b/c.d": "p=a.b/c e=d"},
		"a://k{/x}":           {"a://k": "", "a://k/": "", "a://k/1": "x=1", "a://k/1/2": "none"},
		"a://k{/x,y}/z":       {"a://k/z": "", "a://k/1/z": "x=1", "a://k/1/2/z": "x=1 y=2"},
		"a://k{/x*}":          {"a://k": "", "a://k/1/a%2Fb/": "x=1 x=a/b", "a://k/1//2": "none", "a://k//1": "none"},
		"a://k{/x*}/z":        {"a://k/z": "", "a://k/z/z": "x=z"},
		"a://k{/x*}.json":     {"a://k.json": "", "a://k/1/2.json": "x=1 x=2"},
		"a://q{?a,b}{&c}":     {"a://q": "", "a://q?c=1&z=2&a=": "c=1 a=", "a://q?a=1&a=2": "a=1 a=2", "a://q?%61=x+y%26&&b": "a=x+y& b=", "a://q/?a=1=2": "a=1=2"},
		"a://q?k={v}&t=j{&n}": {"a://q?t=j&k=": "v=", "a://q?n=1&k=2&t=%6A": "n=1 v=2", "a://q?k=1": "none", "a://q?k=1&t=x": "none"},
		"a://m/x{;a,b}":       {"a://m/x": "", "a://m/x;a=1;b=2": "a=1 b=2", "a://m/x;b": "b=", "a://m/x;c=1": "none"},
		"a://m/x{;a*}":        {"a://m/x;a=1;a=2": "a=1 a=2"},
		"a://p/{x,y}":         {"a://p/1,2": "x=1 y=2", "a://p/1": "x=1", "a://p/1%2C2": "x=1,2"},
		"a://p/{x*}":          {"a://p/1,2%2C3": "x=1 x=2,3"},
		"a://p/{x:3}":         {"a://p/é%C3%A9é": "x=ééé", "a://p/abcd": "none"},
		"a://f{?q}{#x}":       {"a://f": "", "a://f#": "", "a://f?q=1#a/b?c": "q=1 x=a/b?c"},
		"a://f#L{a}-{b}":      {"a://f#L1-2": "a=1 b=2", "a://f": "none", "a://f#x": "none"},
	} {
		tree := newTree(t, pattern)
		for uri, want := range cases {
			if _, got := outcome(tree, uri); got != want {
				t.Errorf("%s on %q: got %q, want %q", pattern, uri, got, want)
			}
		}
	}
}

// Each list is in order of precedence, and all of its patterns match its URI.
func TestPrecedence(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for uri, ranked := range map[string][]string{
		"a://f/x.tar.gz": {"a://f/x.tar.gz", "a://f/{n}.tar.gz", "a://f/{n}.gz", "a://f/x.{e}", "a://f/{n}", "a://f/{+p}.gz", "a://f/{+p}", "a://{h}/x.tar.gz", "a://{+all}"},
		"a://f/1/ast":    {"a://f/1/{y}", "a://f/{x}/ast", "a://f/{x}/{y}", "a://f/{x}/{+p}", "a://f/{+p}/ast", "a://f/{+p}/{y}", "a://f/{+p}"},
		"a://f/1/b/b":    {"a://f/{+p}/b/{y}", "a://f/{+p}/{y}/b"},
		"a://k":          {"a://k", "a://k{/x}", "a://k{/x}{/y}", "a://k{/x*}"},
		"a://k/1":        {"a://k/1", "a://k{/x}", "a://k{/x*}"},
		"a://k/b":        {"a://k/b{/y}", "a://k/{y}", "a://k{/x*}/b"},
		"a://q?a=1&b=2":  {"a://q?a=1&b={b}", "a://q?a={a}&b={b}", "a://q?a={a}", "a://q{?a}"},
		"a://s/":         {"a://s/", "a://s"},
	} {
		for first := range ranked {
			for range 10 {
				patterns := slices.Clone(ranked[first:])
				rng.Shuffle(len(patterns), func(i, j int) { patterns[i], patterns[j] = patterns[j], patterns[i] })
				if got, _ := outcome(newTree(t, patterns...), uri); got != ranked[first] {
					t.Fatalf("%s among %q: got %q, want %q", uri, patterns, got, ranked[first])
				}
			}
		}
	}
}

func TestConflicts(t *testing.T) {
	for _, c := range []struct {
		a, b     string
		conflict bool
	}{
		{"a://h/{x}", "a://h/{y}", true},
		{"a://h/{x}", "A://H/{x*}", true},
		{"a://h/é", "a://h/%C3%A9", true},
		{"a://h", "a://h{?page}", true},
		{"a://h", "a://h{#f}", true},
		{"a://h/{a}.x", "a://h/x.{a}", true},
		{"a://h/{a}.x/1", "a://h/x.{a}/{b}", true},
		{"a://h/{a}-{b}", "a://h/{a}_{b}", true},
		{"a://h{/x*}", "a://h/{+p}", true},
		{"a://h{/x}", "a://h/{y}", true},
		{"a://h?a={a}", "a://h?b={b}", true},
		{"a://h?a=1", "a://h?b={b}", true},
		{"a://h#top", "a://h?b={b}", true},
		{"a://h?a=1", "a://h?a={a}", false},
		{"a://h/{a}.x/1", "a://h/x.{a}/2", false},
		{"a://h/{a}.x", "a://h/{a}.y", false},
		{"a://h/{+p}/a", "a://h/{+p}/b", false},
		{"a://h/{+p}/a/{x}", "a://h/{+p}/b/{x}", false},
		{"a://h?t=a", "a://h?t=b", false},
		{"a://h#a", "a://h#b", false},
		{"a://h/{x}", "b://h/{x}", false},
	} {
		for _, pair := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			err := newTree(t, pair[0]).Add(parse(t, pair[1]), "")
			if (err != nil) != c.conflict {
				t.Errorf("%q: got error %v, want a conflict: %t", pair, err, c.conflict)
			} else if err != nil && (!strings.Contains(err.Error(), `"`+c.a+`"`) || !strings.Contains(err.Error(), `"`+c.b+`"`)) {
				t.Errorf("%q: the error does not name both: %v", pair, err)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for pattern, reason := range map[string]string{
		"a://{x":                  "RFC 6570",
		"a://x y":                 "RFC 6570",
		"a/{x}":                   "no scheme",
		"{s}://x":                 "no scheme",
		"a://{x}{?x}":             `"x" appears twice`,
		"a://{a}{b}":              `nothing separates variable "b"`,
		"a://{+a}/x/{+b}":         "both span",
		"a://h{/a*}/{+b}":         "both span",
		"a://{+a}{/b}":            "optional segment",
		"a://h?q=x{y}":            "the query holds",
		"a://h{?a}/b":             "the query holds",
		"a://h?a={x}{&a}":         "appears twice",
		"a://h{#a}{?b}":           "follows the fragment",
		"a://h{#a}x":              "follows {#",
		"a://h{;a,b,c,d,e,f,g,h}": "more than 1024",
	} {
		if _, err := router.Parse(pattern); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want an error with %q", pattern, err, reason)
		}
	}
}

func TestMatchDoesNotAllocate(t *testing.T) {
	tree := newTree(t, "a://u/{a}/p/{b}", "a://f/{+p}/ast", "a://d/{n}{.e}", "a://d/{n}.json", "a://q{?a,b}", "a://l{/x*}", "a://é")
	for _, uri := range []string{"a://u/1/p/2", "A://U/1/p/2/", "a://f/1/2/ast", "a://d/a.json", "a://q?b=1&a=2", "a://l/1/2", "a://%C3%A9", "a://miss"} {
		allocs := testing.AllocsPerRun(10, func() {
			var room [4]router.Value
			_, _, _ = tree.Match(uri, room[:0])
		})
		if allocs != 0 {
			t.Errorf("%s: %v allocations", uri, allocs)
		}
	}
}

// Naive backtracking would try about 10^23 ways to split this URI.
func TestMatchDoesNotBlowUp(t *testing.T) {
	tree := newTree(t, "a://h/{a}-{b}-{c}-{d}-{e}+{f}")
	if _, got := outcome(tree, "a://h/"+strings.Repeat("-", 200_000)); got != "none" {
		t.Errorf("got %.20q", got)
	}
}

// Work that grew with the routes already there would show in the allocations.
func TestAddIsNotQuadratic(t *testing.T) {
	for _, format := range []string{"a://h/r%04d/{x}", "a://h/{x}.e%04d", "a://h/{+p}/t%04d", "a://h/{+p}/k%04d/{x}"} {
		bytesEach := func(n int) uint64 {
			var before, after runtime.MemStats
			var tree router.Tree[int]
			runtime.ReadMemStats(&before)
			for i := range n {
				if err := tree.Add(parse(t, fmt.Sprintf(format, i)), i); err != nil {
					t.Fatal(err)
				}
			}
			runtime.ReadMemStats(&after)
			return (after.TotalAlloc - before.TotalAlloc) / uint64(n)
		}
		if few, many := bytesEach(100), bytesEach(10_000); many > few*3/2 {
			t.Errorf("%s: %d bytes for each of 100 routes, and %d for each of 10,000", format, few, many)
		}
	}
}

func TestMatchWhileRoutesChange(t *testing.T) {
	tree := newTree(t, "a://h/stays/{x}", "a://h/{+p}/stays")
	stop := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			for uri, want := range map[string]string{"a://h/stays/1": "x=1", "a://h/1/2/stays": "p=1/2"} {
				if _, got := outcome(tree, uri); got != want {
					t.Errorf("%s: got %q", uri, got)
					return
				}
			}
			select {
			case <-stop:
				return
			default:
			}
		}
	})
	for range 3 {
		var added []*router.Pattern
		for i := range 300 {
			for _, format := range []string{"a://h/r%d/{x}", "a://h/{+p}/t%d", "a://h/{x}.e%d"} {
				p := parse(t, fmt.Sprintf(format, i))
				if err := tree.Add(p, p.String()); err != nil {
					t.Error(err)
				}
				added = append(added, p)
			}
		}
		if got, _ := outcome(tree, "a://h/x.e299"); got != "a://h/{x}.e299" {
			t.Errorf("after adding: got %q", got)
		}
		for _, p := range added {
			tree.Remove(p)
		}
		if _, got := outcome(tree, "a://h/x.e299"); got != "none" {
			t.Errorf("after removing: got %q", got)
		}
	}
	close(stop)
	wg.Wait()
}
