package main

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"

	"github.com/mcpres/mcpres/resources"
)

// A page starts after a key, not at an offset, so an index finds it at once.
const (
	oneUser    = `SELECT id, name, team FROM users WHERE id = $1`
	pageOfAll  = `SELECT id, name, team FROM users WHERE id > $1 ORDER BY id LIMIT $2`
	pageOfTeam = `SELECT id, name, team FROM users WHERE id > $1 AND team = $3 ORDER BY id LIMIT $2`
)

type user struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Team string `json:"team"`
}

func newUsers(db *sqlx.DB) *resources.Collection[user] {
	return &resources.Collection[user]{
		Pattern: "users/{id}", Filters: []string{"team"},
		Key: func(u user) string { return u.ID },
		Get: func(ctx context.Context, _ *resources.Request, id string) (u user, err error) {
			if err = db.GetContext(ctx, &u, oneUser, id); errors.Is(err, sql.ErrNoRows) {
				err = resources.ErrNotFound
			}
			return u, err
		},
		GetPage: func(ctx context.Context, req *resources.Request, after string, limit int) (page []user, err error) {
			if team, ok := req.Vars()["team"]; ok {
				err = db.SelectContext(ctx, &page, pageOfTeam, after, limit, team)
			} else {
				err = db.SelectContext(ctx, &page, pageOfAll, after, limit)
			}
			return page, err
		},
	}
}
