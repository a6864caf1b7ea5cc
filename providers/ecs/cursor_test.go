package ecs

import (
	"slices"
	"testing"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
)

func FuzzCursor(f *testing.F) {
	ids := []string{"", "1", "10", "2", "a/b", "é", "\xff"}
	var index Index
	for _, id := range ids {
		index.Put("w", func() Entity { return Entity{ID: id} })
	}
	f.Add("w", "10", 0.1)
	f.Add(`" "`, "\xff\x00\n", -1e300)
	f.Add("", queryCursor{}.format(), 0.0)
	f.Fuzz(func(t *testing.T, world, text string, number float64) {
		var got queryCursor
		_ = got.parse(text) // a client can send anything

		// From a source, any cursor comes back whole.
		want := queryCursor{position{world, text}, rank{number < 0, snapshot.Key{Class: 1, Number: number, Bits: 7, Text: text}, text}, point{number, 1, -number}}
		if err := got.parse(want.format()); isFinite(number) && (err != nil || got != want) {
			t.Errorf("%+v came back as %+v, %v", want, got, err)
		}

		// A cursor's checksum is no secret, so an Index must cope with any.
		page, err := index.Objects(t.Context(), Query{World: "w", Cursor: text, Limit: pageSize})
		if skipped, _ := slices.BinarySearch(ids, text); err != nil || len(page.Objects) != len(ids)-skipped {
			t.Errorf("from %q: %+v, %v", text, page, err)
		}
	})
}
