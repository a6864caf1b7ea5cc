package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
)

// At each commit, the triggers send the id of every row that changed. An id too
// long for a notification, or a TRUNCATE, is sent as "", which means any row.
const triggers = `
CREATE OR REPLACE FUNCTION announce_user() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	IF TG_OP = 'TRUNCATE' THEN
		PERFORM pg_notify('users', '');
	ELSE
		PERFORM pg_notify('users', CASE WHEN octet_length(id) < 8000 THEN id ELSE '' END)
		FROM (VALUES (OLD.id), (NEW.id)) AS changed (id) WHERE id IS NOT NULL;
	END IF;
	RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER announce_row AFTER INSERT OR UPDATE OR DELETE ON users
	FOR EACH ROW EXECUTE FUNCTION announce_user();
CREATE OR REPLACE TRIGGER announce_truncate AFTER TRUNCATE ON users EXECUTE FUNCTION announce_user();`

func openPostgres(ctx context.Context, url string) (*database, error) {
	db, err := sqlx.Open("pgx", url)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(10)
	if _, err := db.ExecContext(ctx, schema+triggers); err != nil {
		db.Close()
		return nil, fmt.Errorf("setting up the table: %w", err)
	}
	watch := func(ctx context.Context, changed func(string)) {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			if err := listen(ctx, url, changed); ctx.Err() == nil {
				log.Print("listening for changes: ", err)
			}
		}
	}
	return &database{db, watch}, nil
}

// listen reports changes until its connection fails or ctx ends.
func listen(ctx context.Context, url string, changed func(id string)) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN users`); err != nil {
		return err
	}
	changed("") // what changed before now was announced to nobody
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		changed(notice.Payload)
	}
}
