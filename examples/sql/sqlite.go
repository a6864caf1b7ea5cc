package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite" // needs no C compiler
)

const sampleRows = `INSERT INTO users VALUES
	('backup', 'Nightly backup', 'ops'), ('builder', 'Build agent', 'dev'), ('deploy', 'Deploy agent', 'ops')`

func openSample(ctx context.Context) (*database, error) {
	db, err := openSQLite(ctx, ":memory:")
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, sampleRows)
	return &database{DB: db.DB}, err
}

func openSQLite(ctx context.Context, path string) (*database, error) {
	db, err := sqlx.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	// A database in memory, the timeout and data_version each belong to one connection.
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, `PRAGMA busy_timeout = 5000;`+schema); err != nil {
		db.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return &database{db, func(ctx context.Context, changed func(string)) { pollSQLite(ctx, db, changed) }}, nil
}

// pollSQLite watches a number that changes whenever another connection commits.
// SQLite has no way to say which rows changed.
func pollSQLite(ctx context.Context, db *sqlx.DB, changed func(id string)) {
	seen := int64(-1)
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		var version int64
		err := db.GetContext(ctx, &version, `PRAGMA data_version`)
		switch {
		case err == nil && version != seen:
			seen = version
			changed("")
		case err != nil && ctx.Err() == nil:
			log.Print("looking for changes: ", err)
		}
	}
}
