package ecs

import (
	"cmp"
	"fmt"
)

// A position is a place in the order of paging.
type position struct {
	World, Cursor string
}

// A rank is an object's place in the answer to a query with near.
type rank struct {
	Distance float64
	ID       string
}

func (r rank) compare(other rank) int {
	if r.Distance != other.Distance {
		return cmp.Compare(r.Distance, other.Distance)
	}
	return cmp.Compare(r.ID, other.ID)
}

// A queryCursor says where a page of a query starts. With near it also holds the
// centre, so that all pages measure from one point while the object there moves
// or dies.
type queryCursor struct {
	position
	rank
	centre point
}

// cursorFormat is not JSON, because a source's cursor may hold any bytes.
const cursorFormat = "%q %q %g %q %g %g %g"

func (c queryCursor) format() string {
	return fmt.Sprintf(cursorFormat, c.World, c.Cursor, c.Distance, c.ID, c.centre[0], c.centre[1], c.centre[2])
}

func (c *queryCursor) parse(text string) error {
	_, err := fmt.Sscanf(text, cursorFormat, &c.World, &c.Cursor, &c.Distance, &c.ID, &c.centre[0], &c.centre[1], &c.centre[2])
	return err
}
