package lexer_test

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// The seed is fixed unless the command line gives another.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func TestTokens(t *testing.T) {
	src := lexer.BOM + "a{ {{- {b:{1:'}}'}}.0.1**1.5e3 -}}{# c #}{%+ é>=$ %}{% raw %}{{{% endraw %}"
	want := []string{"a{ ", "{{-", "{", "b", ":", "{", "1", ":", "'}}'", "}", "}", ".", "0", ".", "1", "**", "1.5e3", "-}}",
		"{# c #}", "{%+", "é", ">=", "$", "%}", "{% raw %}{{{% endraw %}"}
	var got []string
	lex := lexer.New(src, lexer.Syntax{}, 0)
	for tok := lex.Next(); tok.Kind != lexer.EOF; tok = lex.Next() {
		got = append(got, src[tok.Start:tok.End])
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLocatorInAnyOrder(t *testing.T) {
	newline := regexp.MustCompile("\r\n|\r|\n")
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "😀", "\t", "\n", "\r\n", "\rx", strings.Repeat("é", 99)}), 0, 60).Draw(t, "pieces")
		bom := rapid.SampledFrom([]string{"", lexer.BOM}).Draw(t, "bom")
		locator := lexer.NewLocator(bom + strings.Join(pieces, ""))
		for _, n := range rapid.SliceOf(rapid.IntRange(0, len(pieces))).Draw(t, "places") {
			before := strings.Join(pieces[:n], "")
			lines := newline.Split(before, -1)
			line, column := locator.Locate(int32(len(bom + before)))
			if line != len(lines) || column != 1+utf8.RuneCountInString(lines[len(lines)-1]) {
				t.Fatalf("after %q: %d:%d", before, line, column)
			}
		}
	})
}
