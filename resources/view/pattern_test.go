package view

import (
	"context"
	"errors"
	"strings"
	"testing"
)

// endsSoon is a context that ends once it has been asked a number of times.
type endsSoon struct {
	context.Context
	left int
}

func (c *endsSoon) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestLongMatchStopsWhenCancelled(t *testing.T) {
	sel, err := parseSelector(keySelect, "$[?search(@,'a{100}b')]")
	if err != nil {
		t.Fatal(err)
	}
	document := rawJSON(`["` + strings.Repeat("a", 1<<20) + `b"]`)
	err = sel.find(&endsSoon{t.Context(), 1000}, document, func(rawJSON) error { return errors.New("it read to the end") })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
