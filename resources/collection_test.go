package resources_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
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
		check.Must(tb, json.NewDecoder(strings.NewReader(c.Text(uri))).Decode(&page))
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

// capped makes a table's backend give at most 100 rows a call, and counts the calls.
func capped(table *resources.Collection[row], calls *atomic.Int64) *resources.Collection[row] {
	get, getPage := table.Get, table.GetPage
	table.Get = func(ctx context.Context, req *request, key string) (row, error) {
		calls.Add(1)
		return get(ctx, req, key)
	}
	table.GetPage = func(ctx context.Context, req *request, after string, limit int) ([]row, error) {
		calls.Add(1)
		return getPage(ctx, req, after, min(limit, 100))
	}
	return table
}

// byPageNumber makes a table's backend page by tokens, with an empty second page.
func byPageNumber(table *resources.Collection[row]) *resources.Collection[row] {
	getPage := table.GetPage
	table.GetPage = nil
	table.GetTokenPage = func(ctx context.Context, req *request, token string, limit int) ([]row, string, error) {
		if token == "1" {
			return nil, "01", nil
		}
		number, _ := strconv.Atoi(token)
		items, err := getPage(ctx, req, strconv.Itoa(number*limit), limit)
		if len(items) < limit {
			return items, "", err
		}
		return items, strconv.Itoa(number + 1), err
	}
	return table
}

func TestEveryRowIsReachedOnce(t *testing.T) {
	var want []int
	for id := range 450 {
		want = append(want, id+1)
	}
	var n atomic.Int64
	for _, table := range []*resources.Collection[row]{capped(rows("rows/{id}", 450, &n), &n), byPageNumber(rows("rows/{id}", 450, &n))} {
		table.MaxInstances = 1000
		_, c := setup{T: t}.serve(&resources.Options{PageSize: 70}, table.Routes()...)
		for _, limit := range []string{"37", "100", "450", "1000"} {
			pages, _ := walk(t, c, "app://rows?limit="+limit)
			equal(t, slices.Concat(pages...), want)
			equal(t, len(pages[len(pages)-1]) > 0, true)
		}
		uris, _ := listURIs(t, c.ClientSession)
		equal(t, len(uris), 450+1)
	}
}

func TestMissAndCompletionCostThreeCalls(t *testing.T) {
	var n, calls atomic.Int64
	for _, table := range []*resources.Collection[row]{capped(rows("rows/{id}", 50_000, &n), &calls), byPageNumber(capped(rows("rows/{id}", 50_000, &n), &calls))} {
		_, c := setup{T: t}.serve(nil, table.Routes()...)
		calls.Store(0)
		equal(t, suggestions(t, c.Error("app://rows/43210x"))[0], "app://rows/43210")
		equal(t, calls.Swap(0) <= 3, true)
		equal(t, complete(t, c.ClientSession, "app://rows/{id}", "id", "43210", nil), mcp.CompletionResultDetails{Values: []string{"43210"}, HasMore: true})
		equal(t, calls.Load() <= 3, true)
	}
}

func TestCompletionFindsKeysThatSortAsText(t *testing.T) {
	var keys []string
	for i := range 5000 {
		keys = append(keys, fmt.Sprintf("user%04d", i))
	}
	keys = append(keys, "zed", "zedekiah")
	table := &resources.Collection[string]{
		Pattern: "users/{id}", Key: func(key string) string { return key },
		Get: func(context.Context, *request, string) (string, error) { return "", resources.ErrNotFound },
		GetPage: func(_ context.Context, _ *request, after string, limit int) ([]string, error) {
			i, _ := slices.BinarySearch(keys, after+"\x00")
			return keys[i:min(i+limit, len(keys))], nil
		},
	}
	_, c := setup{T: t}.serve(nil, table.Routes()...)
	equal(t, complete(t, c.ClientSession, "app://users/{id}", "id", "zed", nil).Values, []string{"zed", "zedekiah"})
	equal(t, suggestions(t, c.Error("app://users/zedekiaj"))[0], "app://users/zedekiah")
}

// Whatever the items hold, a page as encoded is within the budget, and nearly fills it.
func TestFillCountsTextAsItIsEncoded(t *testing.T) {
	type answer struct {
		Note  string   `json:"note"`
		Items []string `json:"items"`
		Next  string   `json:"next,omitempty"`
	}
	for _, text := range []string{"x", `"`, "<", "\n", "é"} {
		const budget, count = 1000, 60
		out := answer{Note: strings.Repeat(text, 30)}
		_, c := setup{T: t}.serve(&resources.Options{View: &resources.View{Budget: budget}}, reading("all{?limit,cursor}", func(_ context.Context, req *request) (*result, error) {
			page, err := req.Page(1000, 1000)
			check.Must(t, err)
			out := out
			out.Items, out.Next, err = resources.Fill(page.Beside(out), func(yield func(string, string) bool) {
				last, _ := strconv.Atoi(page.After)
				for i := last + 1; i <= count && yield(strconv.Itoa(i), strings.Repeat(text, 20)); i++ {
				}
			})
			check.Must(t, err)
			return resources.JSON(out)
		}))
		total := 0
		for uri := "app://all"; uri != ""; {
			var page answer
			data := c.Text(uri)
			check.Must(t, json.Unmarshal([]byte(data), &page))
			if size := jsonSize(t, data); size > budget || page.Next != "" && size < budget-220 {
				t.Errorf("a page of %q takes %d bytes", text, size)
			}
			total, uri = total+len(page.Items), page.Next
		}
		equal(t, total, count)
	}
}
