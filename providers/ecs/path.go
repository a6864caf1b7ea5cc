package ecs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
)

const maxPathKeys = 32

// transformKey starts a path into an object's transform, unless the object has a
// component of that name.
const transformKey = "transform"

// A path leads to a value in an object, for where and sort.
type path struct {
	spelling string

	// A type's name may hold dots, so game.Hull.health has three readings. They
	// are listed with the longest type first, and the first that an object has applies.
	readings []reading

	found snapshot.Value // by find, in the last object
}

// A reading splits a path into a component type and a path into its JSON.
type reading struct {
	component string
	inside    *snapshot.Path
}

// parsePath reads a path such as Hull.cargo[0] or Hull.cargo.0.
// Brackets also hold a key that has a dot in it.
func parsePath(text string) (*path, error) {
	var keys []string
	var starts []int // where each key's dot or bracket is
	for at := keyLength(text); at < len(text); {
		var key string
		starts = append(starts, at)
		switch text[at] {
		case '[':
			var closed bool
			if key, _, closed = strings.Cut(text[at+1:], "]"); !closed {
				return nil, errors.New(`its path has a "[" with no "]"`)
			}
			at += len(key) + len("[]")
			key = strings.Trim(key, `"`)
		case '.':
			key = text[at+1:][:keyLength(text[at+1:])]
			at += len(".") + len(key)
		}
		if key == "" {
			return nil, errors.New("its path has an empty or misplaced part")
		}
		keys = append(keys, key)
	}
	switch {
	case text == "" || len(starts) > 0 && starts[0] == 0:
		return nil, errors.New("its path must start with a component type, or with transform")
	case len(keys) > maxPathKeys:
		return nil, fmt.Errorf("its path has more than %d parts", maxPathKeys)
	}
	readings := []reading{{text, snapshot.NewPath(nil)}}
	for i, start := range slices.Backward(starts) {
		readings = append(readings, reading{text[:start], snapshot.NewPath(keys[i:])})
	}
	return &path{spelling: text, readings: readings}, nil
}

// keyLength returns the length of the key at the start of text.
func keyLength(text string) int {
	if i := strings.IndexAny(text, ".["); i >= 0 {
		return i
	}
	return len(text)
}

// formatPath is the inverse of parsePath.
func formatPath(component string, keys []string) string {
	path := component
	for _, key := range keys {
		if strings.ContainsAny(key, ".=!<>") {
			path += "[" + key + "]"
		} else {
			path += "." + key
		}
	}
	return path
}

// find copies the value at the path into p.found, and reports whether the object
// has one. It returns the component type that holds it, or "" for the transform.
func (p *path) find(e *Entity, maxValues int) (component string, ok bool) {
	for i := range p.readings {
		r := &p.readings[i]
		if live, ok := e.value(r.component); ok {
			return r.component, r.inside.Take(&p.found, live, maxValues)
		}
		if r.component == transformKey && e.Transform != nil {
			return "", r.inside.Take(&p.found, copyTransform(e.Transform).fields(), maxValues)
		}
	}
	return "", false
}

func (p *path) mayBeTransform() bool { return p.readings[len(p.readings)-1].component == transformKey }

// onlyType returns the component type that every object with the path has, or "".
func (p *path) onlyType(counts map[string]int) string {
	inUse := slices.DeleteFunc(slices.Clone(p.readings), func(r reading) bool { return counts[r.component] == 0 })
	if len(inUse) != 1 || p.mayBeTransform() {
		return ""
	}
	return inUse[0].component
}
