package members

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mcpres/mcpres/internal/testing/check"
)

func TestFind(t *testing.T) {
	tree := fstest.MapFS{"libs/one/x": {}, "libs/two/deep/x": {}, "libs/.cache/x": {}, "libs/node_modules/a/x": {}, "libs/file": {}, "app/x": {}}
	for written, want := range map[string]string{
		"libs/*":                    "libs/one libs/two",
		`/libs/one ./app/ libs\two`: "app libs/one libs/two",
		"libs/* !libs/* libs/o*":    "libs/one",
		"libs/** !**/deep":          "libs libs/one libs/two",
		"{app,libs/two} .":          "app libs/two",
		"libs/.cache":               "libs/.cache",
	} {
		patterns := check.Value(Parse(strings.Fields(written)))
		found := check.Value(patterns.Find(t.Context(), func(dir string) ([]fs.DirEntry, error) { return tree.ReadDir(dir) }))
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, written := range [][]string{
		{strings.Repeat("{a,a}", 40)},
		{strings.Repeat("{{a,a},a}", 40)},
		{strings.Repeat("a", maxLength+1)},
		make([]string, maxChoices+1),
	} {
		if _, err := Parse(written); err == nil || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("%.20q: got %v", written[0], err)
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("!./{a,b/[c-d]}/**", "b/c/e")
	f.Fuzz(func(t *testing.T, written, dir string) {
		if patterns, err := Parse([]string{written, "!" + written}); err == nil && written != "" && written[0] != '!' && patterns.Match(dir) {
			t.Error("the later pattern did not overrule the earlier")
		}
	})
}
