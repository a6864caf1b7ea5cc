package resources_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

type row struct {
	ID int `json:"id"`
}

// rows is a collection of the numbers from 1 to n, which counts those it fetches.
func rows(pattern string, n int, fetched *atomic.Int64) *resources.Collection[row] {
	return &resources.Collection[row]{
		Pattern: pattern, Filters: []string{"times"},
		Key: func(r row) string { return strconv.Itoa(r.ID) },
		Get: func(_ context.Context, _ *request, key string) (row, error) {
			if !utf8.ValidString(key) {
				return row{}, errors.New("invalid byte sequence")
			}
			id, _ := strconv.Atoi(key)
			if id < 1 || id > n {
				return row{}, resources.ErrNotFound
			}
			return row{id}, nil
		},
		GetPage: func(_ context.Context, req *request, after string, limit int) ([]row, error) {
			last, _ := strconv.Atoi(after)
			times, _ := strconv.Atoi(req.Var("times"))
			var page []row
			for id := max(last, 0) + 1; id <= n && len(page) < limit; id++ {
				if id%max(times, 1) == 0 {
					page = append(page, row{id})
				}
			}
			fetched.Add(int64(len(page)))
			return page, nil
		},
	}
}

// walk follows next from a URI, and returns the ids on each page.
func walk(tb testing.TB, c *resourcetest.Client, uri string) (pages [][]int, nexts []string) {
	for uri != "" {
		var page struct {
			Items []row
			Next  string
		}
		must(tb, json.NewDecoder(strings.NewReader(c.Text(uri))).Decode(&page))
		ids := []int{}
		for _, item := range page.Items {
			ids = append(ids, item.ID)
		}
		pages, nexts, uri = append(pages, ids), append(nexts, page.Next), page.Next
	}
	return pages, nexts
}

func TestCollection(t *testing.T) {
	resourcetest.Check(t, rows("rows/{id}", 12, new(atomic.Int64)).Routes(), nil)
	eachSetup(t, func(s setup) {
		_, c := s.serve(&resources.Options{MaxInstances: 2}, rows("rows/{id}", 12, new(atomic.Int64)).Routes()...)
		equal(s, c.Text("app://rows/7"), `{"id":7}`)
		pages, nexts := walk(s, c, "app://rows?limit=2&times=3")
		equal(s, pages, [][]int{{3, 6}, {9, 12}})
		equal(s, c.Text("app://rows?times=99"), `{"items":[]}`)
		pages, _ = walk(s, c, strings.Replace(nexts[0], "limit=2", "limit=1", 1))
		equal(s, pages, [][]int{{9}, {12}})

		wantError(s, c.Error(strings.Replace(nexts[0], "times=3", "times=2", 1)), -32602, `"cursor"`)
		wantError(s, c.Error(nexts[0][:len(nexts[0])-1]), -32602, `"cursor"`)
		for _, limit := range []string{"0", "1001", "x"} {
			wantError(s, c.Error("app://rows?limit="+limit), -32602, "from 1 to 1000")
		}
		wantError(s, c.Error("app://rows?times=%00"), -32602, `"times": want UTF-8`)
		wantError(s, c.Error("app://rows/%FF"), s.notFoundCode(), "not found")
		uris, templates := listURIs(s, c.ClientSession)
		equal(s, append(uris, templates...), []string{"app://rows/1", "app://rows/2", "app://rows", "app://rows/{id}", "app://rows{?times,limit,cursor}"})
		equal(s, complete(s, c.ClientSession, "app://rows/{id}", "id", "1", nil), mcp.CompletionResultDetails{Values: []string{"1", "10", "11", "12"}, Total: 4})
	})
}

func TestCollectionOfAMillion(t *testing.T) {
	var fetched atomic.Int64
	s := setup{T: t}
	_, c := s.serve(nil, rows("rows/{id}", 1_000_000, &fetched).Routes()...)
	found := complete(t, c.ClientSession, "app://rows/{id}", "id", "987654", nil)
	equal(t, found, mcp.CompletionResultDetails{Values: []string{"987654"}, HasMore: true})
	if fetched.Load() > 11_000 {
		t.Errorf("a completion fetched %d rows", fetched.Load())
	}
}

func TestCollectionPagesHideWhatIsDenied(t *testing.T) {
	eachSetup(t, func(s setup) {
		_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool {
			id, _ := strconv.Atoi(req.Var("id"))
			return id < 2 || id == 8 || id == 9
		}}, rows("rows/{id}", 12, new(atomic.Int64)).Routes()...)
		pages, _ := walk(s, c, "app://rows?limit=2")
		equal(s, pages, [][]int{{1, 8}, {9}})
	})
}

func TestCollectionPagesFitTheBudget(t *testing.T) {
	s := setup{T: t}
	_, c := s.serve(&resources.Options{View: showKeys(1000)}, rows("rows/{id}", 500, new(atomic.Int64)).Routes()...)
	pages, nexts := walk(t, c, "app://rows?limit=1000")
	total := 0
	for i, page := range pages {
		total += len(page)
		if nexts[i] != "" && len(c.Text(nexts[i])) > 1000 {
			t.Errorf("%s is over the budget", nexts[i])
		}
	}
	equal(t, total, 500)
}

func TestCollectionUnderTenants(t *testing.T) {
	inBubble(t, func(s setup) {
		table := rows("teams/{team}/rows/{id}", 3, new(atomic.Int64))
		c := s.as("acme", "zen").connect(s.server(tenantMux(s, resources.Options{}, table.Routes()...), nil))
		_, nexts := walk(s, c, "app://acme/teams/red/rows?limit=1")
		equal(s, strings.HasPrefix(nexts[0], "app://acme/teams/red/rows?"), true)
		wantError(s, c.Error(strings.Replace(nexts[0], "acme", "zen", 1)), -32602, `"cursor"`)
		equal(s, complete(s, c.ClientSession, "app://{tenant}/teams/{team}/rows/{id}", "id", "", map[string]string{"team": "red"}).Values, []string{"1", "2", "3"})

		var watches []<-chan struct{}
		for _, uri := range []string{"acme/teams/red/rows/2", "acme/teams/red/rows?limit=1", "acme/teams/red/rows/3", "zen/teams/red/rows/2"} {
			watches = append(watches, watch(s, c, "app://"+uri))
		}
		table.Notify(resources.Vars{"tenant": "acme", "id": "2"})
		settle()
		equal(s, []bool{heard(watches[0]), heard(watches[1]), heard(watches[2]), heard(watches[3])}, []bool{true, true, false, false})
	})
}

func TestCollectionAnnouncesListChanges(t *testing.T) {
	inBubble(t, func(s setup) {
		table := rows("rows/{id}", 3, new(atomic.Int64))
		_, count := hearLists(s, s.Context(), s.server(newMux(s, nil, table.Routes()...), nil))
		table.Notify(resources.Vars{"id": "1"})
		settle()
		equal(s, count.Load(), 0)
		table.NotifyListChanged(resources.Vars{"id": "4"})
		settle()
		equal(s, count.Load(), 1)
	})
}

func TestCollectionWithAWatchOfItsOwn(t *testing.T) {
	inBubble(t, func(s setup) {
		var folder resources.Notifier
		table := rows("rows/{id}", 3, new(atomic.Int64))
		table.Watch = folder.Watch
		server := s.server(newMux(s, nil, table.Routes()...), nil)
		_, count := hearLists(s, s.Context(), server)
		c := s.connect(server)
		item, page := watch(s, c, "app://rows/1"), watch(s, c, "app://rows")
		folder.Notify(nil)
		settle()
		equal(s, []bool{heard(item), heard(page), count.Load() == 1}, []bool{true, true, true})
	})
}

func TestCollectionMistakes(t *testing.T) {
	stuck := rows("rows/{id}", 100, new(atomic.Int64))
	stuck.GetPage = func(_ context.Context, _ *request, _ string, limit int) ([]row, error) {
		return make([]row, limit), nil
	}
	equal(t, strings.Contains(textOf(t.Context(), newMux(t, nil, stuck.Routes()...), "rows"), "want the next key"), true)
	for want, table := range map[string]*resources.Collection[row]{
		"must end in its key":        rows("rows", 1, nil),
		"needs Key, Get and GetPage": {Pattern: "rows/{id}"},
	} {
		if err := resources.NewMux(nil).Add("app://", table.Routes()...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Any cursor is refused as invalid, or gives a page.
func FuzzPageCursor(f *testing.F) {
	mux := newMux(f, nil, rows("rows/{id}", 9, new(atomic.Int64)).Routes()...)
	_, nexts := walk(f, resourcetest.Connect(f, mux.NewServer(impl, nil), nil), "app://rows?limit=2")
	f.Add(strings.TrimPrefix(nexts[0], "app://rows?"))
	f.Fuzz(func(t *testing.T, query string) {
		if got := textOf(t.Context(), mux, "rows?"+query); !strings.HasPrefix(got, `{"items":[`) && !strings.HasPrefix(got, "error invalid") {
			t.Error(got)
		}
	})
}

func TestCollectionAuthorizesByItsOwnRoute(t *testing.T) {
	eachSetup(t, func(s setup) {
		public, private := rows("public/rows/{id}", 2, new(atomic.Int64)).Routes(), rows("private/rows/{id}", 2, new(atomic.Int64)).Routes()
		public[0].Name = "renamed"
		_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool {
			return req.Route.Pattern != "app://private/rows/{id}"
		}}, slices.Concat(rows("other/rows/{id}", 2, new(atomic.Int64)).Routes(), public, private, []route{echo("private/rows/1")})...)
		equal(s, c.Text("app://public/rows"), `{"items":[{"id":1},{"id":2}]}`)
		equal(s, c.Text("app://private/rows"), `{"items":[]}`)
	})
}

func TestCollectionLooksPastDeniedItems(t *testing.T) {
	table, calls := rows("rows/{id}", 5000, new(atomic.Int64)), 0
	page := table.GetPage
	table.GetPage = func(ctx context.Context, req *request, after string, limit int) ([]row, error) {
		calls++
		return page(ctx, req, after, limit)
	}
	table.MaxCalls = 10
	s := setup{T: t}
	_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool {
		return req.Var("id") == "" || strings.HasPrefix(req.Var("id"), "4999")
	}}, table.Routes()...)
	equal(t, c.Text("app://rows?limit=1"), `{"items":[{"id":4999}]}`)
	equal(t, calls < 30, true)
	equal(t, complete(t, c.ClientSession, "app://rows/{id}", "id", "4", nil), mcp.CompletionResultDetails{Values: []string{"4999"}, Total: 1})
	equal(t, complete(t, c.ClientSession, "app://rows/{id}", "id", "3", nil), mcp.CompletionResultDetails{})
	equal(t, suggestions(t, c.Error("app://rows/4999x")), []string{"app://rows/4999"})
}

func TestNestedCollectionSuggestsKeys(t *testing.T) {
	s := setup{T: t}
	_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.Var("id") != "2" }},
		rows("teams/{team}/rows/{id}", 3, new(atomic.Int64)).Routes()...)
	equal(t, suggestions(t, c.Error("app://teams/red/rows/23")), []string{"app://teams/red/rows/3"})
}

func TestDeniedPageLooksMissing(t *testing.T) {
	table := rows("teams/{team}/rows/{id}", 1, nil)
	table.GetPage = func(context.Context, *request, string, int) ([]row, error) { return nil, resources.ErrNotFound }
	s := setup{T: t}
	_, c := s.serve(&resources.Options{Authorize: func(_ context.Context, req *request) bool { return req.Var("team") != "denied" }}, table.Routes()...)
	for _, query := range []string{"", "?limit=0", "?cursor=zz", "?times=%00"} {
		equal(t, strings.Replace(c.Error("app://teams/denied/rows"+query).Message, "denied", "absent", 1), c.Error("app://teams/absent/rows"+query).Message)
	}
}
