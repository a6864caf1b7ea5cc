package air

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var wholeURI = regexp.MustCompile(`The whole is the resource (\S+),`)

func TestResultsFitTheBudget(t *testing.T) {
	unlimited := writable(t)
	unlimited.write(files{"a.txt": ""})
	unlimited.commit()
	var linked []string
	changes := files{"a.txt": strings.Repeat("a <línea> with \"quotes\"\n", 3000)}
	for i := range 150 {
		linked = append(linked, fmt.Sprintf(`{"name":"gone-%d","path":"gone","type":"library","relationship":"review-only"}`, i))
		changes[fmt.Sprintf(".air/context/rule-%d.md", i)] = strings.Repeat("A rule.\n", i)
	}
	changes[configFile] = `{"name":"big","mode":"develop","created":"2025-09-01T08:15:30","resources":{"review":[` + strings.Join(linked, ",") + `]}}`
	unlimited.write(changes)

	for _, budget := range []int{3000, 20000} {
		f := serve(t, unlimited.home, unlimited.root, Options{AllowWrite: true, Budget: budget})
		// cutResult checks the size and the note, and returns the whole.
		cutResult := func(tool string, in args) (res *mcp.CallToolResult, whole string) {
			res = f.call(tool, in)
			if size := textSize(res.Content) + wireSize(res.StructuredContent); size > budget {
				t.Errorf("%s has %d bytes, over the budget of %d", tool, size, budget)
			}
			note := res.Content[len(res.Content)-1].(*mcp.TextContent).Text
			same[any](t, note, res.StructuredContent.(map[string]any)[cutKey])
			return res, f.Text(wholeURI.FindStringSubmatch(note)[1])
		}
		for _, tool := range []string{"status", "classify", "validate"} {
			res, whole := cutResult(tool, nil)
			sameJSON(t, encode(unlimited.call(tool, nil).StructuredContent), whole)
			contains(t, encode(res.StructuredContent), " of 150 items")
		}

		res, whole := cutResult("review", args{"files": []string{"a.txt"}})
		part, all := parse[review](t, encode(res.StructuredContent)), parse[review](t, whole)
		if !part.Changes.DiffTruncated || all.Changes.DiffTruncated || len(all.Context.Standards) != 151 || part.Changes.Insertions != 3000 {
			t.Errorf("got %.500s of %.500s", encode(part), whole)
		}
		if diff := part.Changes.Diff; !strings.HasPrefix(all.Changes.Diff, diff) || !strings.HasSuffix(diff, "\n") || len(diff) < budget/30 {
			t.Errorf("the cut diff is %q", diff)
		}

		res, whole = cutResult("task_create", args{"description": "a", "prompt": strings.Repeat("long ", 5000)})
		same(t, f.file(parse[createOutput](t, encode(res.StructuredContent)).TaskFile), whole)
	}
}

func TestSmallResultIsNotCut(t *testing.T) {
	f := sample(t, Options{})
	same(t, encode(f.call("status", nil)), encode(serve(t, f.home, f.root, Options{Budget: 3000}).call("status", nil)))
}
