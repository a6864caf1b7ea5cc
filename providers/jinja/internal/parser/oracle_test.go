package parser_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/providers/jinja/internal/jinjatest"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

var fragments = append(strings.Fields(`{{ }} {% %} {# #} {%- -%} +%} -}} { } ( ) [ ] " ' \ , : . | = == ! * ** - + ~ % ; < 0 1 1. 0x e _ é ”
	a true none if else elif for in is not and or as with without context import recursive scoped required ignore missing
	set block raw call filter macro trans pluralize endif endfor endblock endraw`), " ", "\n", "\r", "\u00a0", "{% endif %}", "{% else %}", "{% raw %}")

var tagPattern = regexp.MustCompile(`(?s)\{[{%#].*?[}%#]\}`)

// mutate makes one small change in or beside a tag.
func mutate(r *rand.Rand, src string, tags [][]int) string {
	tag := tags[r.IntN(len(tags))]
	i := tag[0] + r.IntN(tag[1]-tag[0]+1)
	j := min(len(src), i+1+r.IntN(3))
	switch r.IntN(12) {
	case 0:
		src = src[:tag[0]] + src[tag[1]:]
	case 1:
		src = src[:tag[1]] + src[tag[0]:]
	case 2:
		src = src[:i]
	case 3, 4, 5:
		src = src[:i] + src[j:]
	case 6, 7:
		src = src[:i] + pick(r, fragments...) + src[j:]
	default:
		space := pick(r, "", " ")
		src = src[:i] + space + pick(r, fragments...) + space + src[i:]
	}
	return strings.ToValidUTF8(src, "")
}

func agreeOnValidity(t *testing.T, sources []string) {
	t.Helper()
	var valid, single, sameLine, wrong int
	for i, want := range jinjatest.Ask(t, jinjatest.Verdict, sources) {
		src := sources[i]
		checkInvariants(t, src)
		_, found := parse(t, src)
		switch {
		case want.Error == "" && len(found) == 0:
			valid++
		case want.Error != "" && len(found) > 0:
			if len(found) == 1 {
				single++
			}
			if lineOf(src, found[0]) == want.Line {
				sameLine++
			}
		default:
			t.Errorf("%.300q\nJinja: %q on line %d\nours: %v", src, want.Error, want.Line, found)
			if wrong++; wrong == 10 {
				t.FailNow()
			}
		}
	}
	invalid := len(sources) - valid
	t.Logf("%d valid, %d invalid (%d with one finding, %d first on Jinja's line)", valid, invalid, single, sameLine)
	if valid < len(sources)/10 || invalid < len(sources)/10 {
		t.Error("the sample is too one-sided to show agreement")
	}
}

func TestOracleMutations(t *testing.T) {
	_, _, corpus := jinjatest.Corpus(t)
	r := rand.New(rand.NewPCG(1, 1))
	var sources []string
	for _, src := range corpus {
		if tags := tagPattern.FindAllStringIndex(src, -1); len(tags) > 0 {
			for range 25 {
				sources = append(sources, mutate(r, src, tags))
			}
		}
	}
	agreeOnValidity(t, sources)
}

// The real templates use little of the grammar, so the rest is mutated too.
func TestOracleGrammar(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var sources []string
	for _, src := range validTemplates {
		sources = append(sources, src)
		for range 600 {
			sources = append(sources, mutate(r, src, [][]int{{0, len(src)}}))
		}
	}
	for _, mistake := range mistakes {
		sources = append(sources, mistake.src)
	}
	agreeOnValidity(t, sources)
}

// expression writes operators with no regard to their binding, so that the two
// parsers have to work it out.
func expression(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "a", "b", "c", "d", "naïve", "1", "0x1F", "1_0.5e-1", "00.5", "0b1_1", "0o17", "true", "None", "()",
			`"s"`, `'a' "b"`, `"\n\x41\u00e9\101\d\é\"\\"`, "'x\r\ny\\\nz'")
	}
	template := pick(r, "@ # @", "@ # @", "@ # @", "@ # @", "@ # @ # @", "@ # @ # @", "not @", "-@", "+@", "(@)", "@ if @", "@ if @ else @",
		"@|f", "@|f.g(@, k=@)", "@ is t", "@ is not t(@)", "@ is t @", "@ .x", "@ .0", "@[@]", "@[@:]", "@[:@:@, @]",
		"@(@, *@, k=@, **@)", "[@, @]", "(@, @)", "{@: @ }")
	var b strings.Builder
	for _, c := range template {
		switch c {
		case '@':
			b.WriteString(expression(r, r.IntN(depth)))
		case '#':
			b.WriteString(pick(r, "or", "and", "==", "!=", "<", "<=", ">", ">=", "in", "not  in", "+", "-", "~", "*", "/", "//", "%", "**"))
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

func TestOracleGrouping(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	sources := make([]string, 10_000)
	for i := range sources {
		sources[i] = "{{ " + expression(r, 2+i%4) + " }}"
	}
	compared := 0
	for i, want := range jinjatest.Ask(t, jinjatest.Group, sources) {
		tree, found := parse(t, sources[i])
		if (want.Error == "") != (len(found) == 0) {
			t.Fatalf("%s\nJinja: %q\nours: %v", sources[i], want.Error, found)
		}
		if want.Error == "" {
			compared++
			if got := groupingOf(t, tree); got != want.Output {
				t.Fatalf("%s\nJinja: %s\nours:  %s", sources[i], want.Output, got)
			}
		}
	}
	t.Logf("%d of %d expressions are valid, and are grouped alike", compared, len(sources))
	if compared < len(sources)/2 {
		t.Error("too few to show agreement")
	}
}

func TestReferenceBrokenFiles(t *testing.T) {
	dir := refdata.Path(t, "jinja")
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var cases map[string]struct {
		Line  int  `json:"error_line"`
		AtEnd bool `json:"at_end_of_input"`
	}
	if err := json.Unmarshal(read("broken.json"), &cases); err != nil || len(cases) != 40 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for name, want := range cases {
		src, count := string(read(name)), 1
		if strings.Contains(name, "three_mistakes") {
			count = 3
		}
		if _, found := parse(t, src); len(found) != count {
			t.Errorf("%s: want %d findings, got %v", name, count, found)
		} else if line := lineOf(src, found[0]); !want.AtEnd && line != want.Line {
			t.Errorf("%s: %v on line %d, want %d", name, found[0], line, want.Line)
		}
	}
}
