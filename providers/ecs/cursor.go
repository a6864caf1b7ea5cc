package ecs

import "fmt"

// A position is a place in the order of paging.
type position struct {
	World, Cursor string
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
const cursorFormat = "%q %q %t %d %g %d %q %q %g %g %g"

func (c queryCursor) format() string {
	return fmt.Sprintf(cursorFormat, c.World, c.Cursor, c.lacking, c.key.Class, c.key.Number, c.key.Bits, c.key.Text, c.id,
		c.centre[0], c.centre[1], c.centre[2])
}

func (c *queryCursor) parse(text string) error {
	_, err := fmt.Sscanf(text, cursorFormat, &c.World, &c.Cursor, &c.lacking, &c.key.Class, &c.key.Number, &c.key.Bits, &c.key.Text, &c.id,
		&c.centre[0], &c.centre[1], &c.centre[2])
	return err
}
