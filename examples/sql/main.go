// Sql serves a table of users as MCP resources, on stdio:
//
//	db://users/{id}                  one row
//	db://users{?team,limit,cursor}   a page of rows
//
// With no flags the table is a sample, in memory. Subscribers hear of changes
// that other programs make to a database:
//
//	go run . -db users.db
//	go run . -db postgres://localhost/example
//
// It creates the table if the database has none. users.go is all that is about
// resources; the other files set up the database and watch it.
package main

import (
	"context"
	"flag"
	"log"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

const schema = `
CREATE TABLE IF NOT EXISTS users (id TEXT PRIMARY KEY, name TEXT NOT NULL, team TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS users_by_team ON users (team, id);`

// A database is a connection pool, and a way to hear of changes.
type database struct {
	*sqlx.DB

	// watch reports changes until ctx ends, and once when it starts. An id of ""
	// means that any row may have changed. It is nil if nothing can change.
	watch func(ctx context.Context, changed func(id string))
}

func open(ctx context.Context, source string) (*database, error) {
	switch {
	case source == "":
		return openSample(ctx)
	case strings.HasPrefix(source, "postgres://"), strings.HasPrefix(source, "postgresql://"):
		return openPostgres(ctx, source)
	}
	return openSQLite(ctx, source)
}

// newServer serves the table, and announces its changes until ctx ends.
func newServer(ctx context.Context, db *database, opts *resources.Options) (*mcp.Server, error) {
	users := newUsers(db.DB)
	mux := resources.NewMux(opts)
	if err := mux.Add("db://", users.Routes()...); err != nil {
		return nil, err
	}
	if db.watch != nil {
		go db.watch(ctx, func(id string) {
			// The watchers do not say whether a row came or went, so assume that it did.
			if id == "" {
				users.NotifyListChanged(nil)
			} else {
				users.NotifyListChanged(resources.Vars{"id": id})
			}
		})
	}
	return mux.NewServer(&mcp.Implementation{Name: "sql", Version: "1.0.0"}, nil), nil
}

func run(ctx context.Context, source string) error {
	db, err := open(ctx, source)
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server, err := newServer(ctx, db, nil)
	if err != nil {
		return err
	}
	return serve.Stdio(ctx, server, nil)
}

func main() {
	source := flag.String("db", "", "a SQLite `file` or a postgres:// URL (default: a sample, in memory)")
	flag.Parse()
	if err := run(context.Background(), *source); err != nil {
		log.Fatal(err)
	}
}
