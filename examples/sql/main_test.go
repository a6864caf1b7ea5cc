package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

const patience = 30 * time.Second

// The test binary doubles as the server.
func TestMain(m *testing.M) {
	if os.Getenv("SQL_SERVE") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func await(t *testing.T, heard <-chan struct{}) {
	t.Helper()
	select {
	case <-heard:
	case <-time.After(patience):
		t.Fatal("no update came")
	}
}

func id(n int) string { return fmt.Sprintf("u%07d", n) }

// openWithRows leaves n rows in the table, from id(1). Every third is in team t0.
func openWithRows(tb testing.TB, source string, n int) *database {
	db := check.Value(open(tb.Context(), source))
	tb.Cleanup(func() { db.Close() })
	db.MustExec(`DELETE FROM users`)
	db.MustExec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO users SELECT 'u' || substr(CAST(10000000 + i AS TEXT), 2), 'User ' || i, 't' || (i % 3) FROM n`, n)
	db.MustExec(`ANALYZE`)
	return db
}

// serveRows returns a client, once the server is watching the table, and another
// program's connection to the database.
func serveRows(t *testing.T, source string, n int) (*resourcetest.Client, *database) {
	writer := openWithRows(t, source, n)
	db := check.Value(open(t.Context(), source))
	t.Cleanup(func() { db.Close() })
	watch, watching := db.watch, make(chan struct{})
	started := sync.OnceFunc(func() { close(watching) })
	db.watch = func(ctx context.Context, changed func(string)) {
		watch(ctx, func(id string) {
			changed(id)
			started()
		})
	}
	server := check.Value(newServer(t.Context(), db, nil))
	await(t, watching)
	return resourcetest.Connect(t, server, nil), writer
}

type page struct {
	Items []user
	Next  string
}

func readPage(tb testing.TB, c *resourcetest.Client, uri string) (p page) {
	check.Must(tb, json.Unmarshal([]byte(c.Text(uri)), &p))
	return p
}

func testReads(t *testing.T, source string) {
	c, writer := serveRows(t, source, 25)
	if got, want := c.Text("db://users/u0000007"), `{"id":"u0000007","name":"User 7","team":"t1"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for uri, want := range map[string]string{
		"db://users/nobody":    "Resource not found",
		"db://users/%FF":       "Resource not found",
		"db://users?team=%00":  "UTF-8",
		"db://users?limit=ten": "limit",
		"db://users?cursor=x":  "cursor",
	} {
		if got := c.Error(uri).Message; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}

	var got, want []string
	for uri := "db://users?team=t0&limit=3"; uri != ""; {
		p := readPage(t, c, uri)
		for _, u := range p.Items {
			got = append(got, u.ID)
		}
		uri = p.Next
	}
	for n := 3; n <= 25; n += 3 {
		want = append(want, id(n))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the team's pages hold %v, want %v", got, want)
	}

	// Values are never a part of the SQL.
	writer.MustExec(`INSERT INTO users VALUES ($1, 'Quoted', $1)`, "o'k/é")
	if items := readPage(t, c, "db://users?team=o'k%2Fé").Items; len(items) != 1 || !strings.Contains(c.Text("db://users/o'k%2Fé"), "Quoted") {
		t.Errorf("got %v", items)
	}

	if listed := check.Value(c.ListResources(t.Context(), nil)).Resources; len(listed) != 1+26 {
		t.Errorf("%d resources are listed, want the list and its 26 rows", len(listed))
	}
	values := check.Value(c.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "db://users/{id}"},
		Argument: mcp.CompleteParamsArgument{Name: "id", Value: "u000002"},
	})).Completion.Values
	if len(values) != 6 || values[0] != id(20) {
		t.Errorf("completion gave %v", values)
	}
}

func testChanges(t *testing.T, source string) {
	c, writer := serveRows(t, source, 3)
	row, list := check.Value(c.Watch("db://users/u0000002")), check.Value(c.Watch("db://users?team=t2"))
	for _, statement := range []string{
		`UPDATE users SET name = 'Renamed' WHERE id = 'u0000002'`,
		`DELETE FROM users WHERE id = 'u0000002'`,
		`INSERT INTO users VALUES ('u0000002', 'Back', 't2')`,
		`UPDATE users SET id = 'moved' WHERE id = 'u0000002'`,
	} {
		writer.MustExec(statement)
		await(t, row)
		await(t, list)
	}
	if items := readPage(t, c, "db://users?team=t2").Items; len(items) != 1 || items[0] != (user{"moved", "Back", "t2"}) {
		t.Errorf("got %v", items)
	}
}

func TestSQLite(t *testing.T) {
	source := filepath.Join(t.TempDir(), "users.db")
	t.Run("reads", func(t *testing.T) { testReads(t, source) })
	t.Run("changes", func(t *testing.T) { testChanges(t, source) })
}

func TestServesASampleWithNoSetUp(t *testing.T) {
	t.Setenv("SQL_SERVE", "1")
	transport := &mcp.CommandTransport{Command: exec.Command(os.Args[0])}
	c := check.Value(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	res := check.Value(c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "db://users/backup"}))
	if got := res.Contents[0].Text; !strings.Contains(got, "Nightly backup") {
		t.Errorf("got %s", got)
	}
	check.Must(t, c.Close())
}
