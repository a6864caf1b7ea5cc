package grep

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// compare checks that the lines found are those that package regexp matches.
func compare(t *testing.T, expr string, ignoreCase bool, text string) (matches int) {
	p, err := Compile(expr, ignoreCase)
	if err != nil {
		return 0
	}
	var got, want []int
	offset := 0
	for line := range strings.Lines(text) {
		if p.re.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, offset)
		}
		offset += len(line)
	}
	err = p.NewSearcher().Search(t.Context(), []byte(text), func(l Line) bool {
		got = append(got, l.Offset)
		if excerpt, _ := p.Excerpt(l, 8); len(excerpt) > 8 || !utf8.ValidString(excerpt) {
			t.Errorf("%q in %q: the excerpt is %q", expr, l.Text, excerpt)
		}
		return true
	})
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q (ignoring case: %v) in %q: lines at %v, %v; want %v", expr, ignoreCase, text, got, err, want)
	}
	return len(got)
}

func randomText(r *rand.Rand, n int, pieces ...string) string {
	var text strings.Builder
	for range n {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func TestAgainstRegexp(t *testing.T) {
	r, matches := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		expr := randomText(r, 1+r.IntN(5), "a", "ate", "Zq", "k", "sQ", "é", "日", " ", ".", "*", "+", "?", "|", "(Zq|j)", "(?i:qk)", "{2}", "{0,2}",
			"^", "$", "(?m)", `\b`, `\B`, `\w`, `\s`, "[^a]", `\pL`, `\x{FFFD}`, `\z`, `\r`)
		text := randomText(r, 60, "a", "A", "te", "T", "Zq", "zQ", "j", "q", "k", "\u212a", "s", "ſ", "Q", "é", "É", "日", " ", "\n", "\n", "\r\n", "\xff", "\xe6")
		matches += compare(t, expr, r.IntN(3) == 0, text)
	}
	if matches < 5000 {
		t.Errorf("only %d lines matched", matches)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`(foo|Bar)\d+$`, true, "a\nxBAR12\r\nfoo")
	f.Add(`^\s*é\b.`, false, " éa\n\xff")
	f.Fuzz(func(t *testing.T, expr string, ignoreCase bool, text string) { compare(t, expr, ignoreCase, text) })
}

// This expression has about a million states.
func TestManyStates(t *testing.T) {
	const expr = `a[ab]{20}$`
	text := randomText(rand.New(rand.NewPCG(1, 2)), 40_000, append(slices.Repeat([]string{"a", "b"}, 50), "\n")...)
	if compare(t, expr, false, text) == 0 {
		t.Error("no line matched")
	}
	p, _ := Compile(expr, false)
	s := p.NewSearcher()
	all := func(Line) bool { return true }
	if err := s.Search(t.Context(), []byte(text), all); err != nil || 4*len(s.automaton.moves) > 2*maxTableBytes {
		t.Errorf("a table of %d moves, %v", len(s.automaton.moves), err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Search(ctx, []byte(text), all); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancel: %v", err)
	}
}

func TestExcerpt(t *testing.T) {
	pad := strings.Repeat("é", 50)
	for line, want := range map[string]string{
		"a needle":           "a needle",
		pad + "needle" + pad: "ééneedleéé",
		"needle" + pad:       "needleéééé",
		pad + "needle":       "ééééneedle",
		"caf\xe9 needle":     "caf\uFFFD needle",
	} {
		p, _ := Compile("ne+dle", false)
		got, cut := "", false
		_ = p.NewSearcher().Search(t.Context(), []byte(line), func(l Line) bool { got, cut = p.Excerpt(l, 14); return true })
		if got != want || cut != (len(line) > 14) {
			t.Errorf("%q: got %q, cut %v; want %q", line, got, cut, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for expr, want := range map[string]string{
		"a(":                              "missing closing )",
		`a\nb`:                            "one at a time",
		strings.Repeat("(abc){1000}", 20): "too large",
	} {
		if _, err := Compile(expr, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", expr, err)
		}
	}
}
