// Package tomlfile reads TOML within limits of time and memory.
package tomlfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/mcpres/mcpres/providers/internal/parsed"
)

// Decode parses text into a struct. Its error has the line and the
// cause, and quotes no value, since that may be a secret.
func Decode(ctx context.Context, text string, into any) error {
	return decode(ctx, text, into, maxItems)
}

func decode(ctx context.Context, text string, into any, limit int) error {
	cost, err := measure(text, limit)
	if err != nil {
		return err
	}
	_, done, err := parsed.Room(ctx, cost)
	if err != nil {
		return err
	}
	defer done()
	meta, err := toml.Decode(text, into)
	if err != nil {
		return explain(err, meta)
	}
	return ctx.Err()
}

var (
	quotedValue = regexp.MustCompile(`"(\\.|[^"\\]){2,}"`)
	wrongType   = regexp.MustCompile(`^toml: (line \d+) \(last key "(.*)"\): (.*)`)
)

func explain(err error, meta toml.MetaData) error {
	var syntax toml.ParseError
	if errors.As(err, &syntax) {
		return fmt.Errorf("line %d: %s", syntax.Position.Line, quotedValue.ReplaceAllString(syntax.Message, "other text"))
	}
	m := wrongType.FindStringSubmatch(err.Error())
	if m == nil {
		return err
	}
	line, key, cause := m[1], m[2], m[3]
	uses := 0
	for _, k := range meta.Keys() {
		if k.String() == key {
			uses++
		}
	}
	// In an array of tables, the parser knows only the line of a key's last use.
	if uses > 1 {
		return fmt.Errorf("%s: %s", key, cause)
	}
	return fmt.Errorf("%s: %s: %s", line, key, cause)
}

// A Table is TOML with no schema.
type Table = map[string]any

// Parse returns the whole of text, in a form that encoding/json can encode.
func Parse(ctx context.Context, text string) (Table, error) {
	table := Table{}
	if err := decode(ctx, text, &table, maxTableItems); err != nil {
		return nil, err
	}
	forJSON(table)
	return table, nil
}

// A Project reads files, as a *deps.Project does.
type Project interface {
	Read(path string, parse func(text string) error) (found bool, err error)
	Context() context.Context
}

// Read parses a file of a project. The table is nil if there is no such file.
func Read(p Project, path string) (table Table, err error) {
	_, err = p.Read(path, func(text string) (err error) {
		table, err = Parse(p.Context(), text)
		return err
	})
	return table, err
}

// forJSON turns what JSON lacks into strings, and every array into a []any.
func forJSON(value any) any {
	switch v := value.(type) {
	case Table:
		for key, item := range v {
			v[key] = forJSON(item)
		}
	case []Table:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = forJSON(item)
		}
		return items
	case []any:
		for i, item := range v {
			v[i] = forJSON(item)
		}
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return strings.ToLower(fmt.Sprint(v))
		}
	case time.Time:
		if layout, ok := localLayouts[v.Location().String()]; ok {
			return v.Format(layout)
		}
		return v.Format(time.RFC3339Nano)
	}
	return value
}

// localLayouts are by the zone that the parser gives to a time that has none.
var localLayouts = map[string]string{
	"datetime-local": "2006-01-02T15:04:05.999999999",
	"date-local":     time.DateOnly,
	"time-local":     "15:04:05.999999999",
}

// Get returns the value at a path of keys, if it is a T, or else T's zero value.
func Get[T any](value any, keys ...string) T {
	for _, key := range keys {
		table, _ := value.(Table)
		value = table[key]
	}
	found, _ := value.(T)
	return found
}

// Strings returns the strings of the array at a path of keys.
func Strings(value any, keys ...string) []string {
	var found []string
	for _, item := range Get[[]any](value, keys...) {
		if s, ok := item.(string); ok {
			found = append(found, s)
		}
	}
	return found
}

// Merge lays the settings of over on those of base. Tables are merged, join
// makes one array of two, and any other value is replaced.
func Merge(base, over Table, join func(base, over []any) []any) {
	for key, value := range over {
		switch value := value.(type) {
		case Table:
			if old, ok := base[key].(Table); ok {
				Merge(old, value, join)
				continue
			}
		case []any:
			if old, ok := base[key].([]any); ok {
				base[key] = join(old, value)
				continue
			}
		}
		base[key] = value
	}
}
