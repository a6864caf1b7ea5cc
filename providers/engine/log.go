package engine

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/internal/journal"
	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

const (
	maxRecordBytes = 8 << 10
	maxAttrValues  = 1000 // fields and elements in one attribute
)

// LogOptions configures a [Log]. A zero field takes its default.
type LogOptions struct {
	// Level is the lowest level that is kept. The default is slog.LevelInfo.
	Level slog.Leveler
	// Size is how many records are kept. The default is 1,000.
	Size int
	// Next also gets every record that it is enabled for, with nothing masked.
	// If the Log is to be slog's default, Next must not be the handler that
	// slog starts with, which would call the Log again.
	Next slog.Handler
}

// A Log is a [slog.Handler] that keeps a game's recent records for engine/log.
// Install it with slog.New, and pass it to [WithLog]. It is safe for concurrent
// use. Values are encoded when they are logged, and secrets masked when read.
type Log struct {
	store *logStore
	keep  slog.Handler // writes JSON to store
	next  slog.Handler // may be nil
}

// NewLog returns an empty Log. opts may be nil.
func NewLog(opts *LogOptions) *Log {
	if opts == nil {
		opts = &LogOptions{}
	}
	store := &logStore{size: opts.Size}
	if store.size <= 0 {
		store.size = 1000
	}
	keep := slog.NewJSONHandler(store, &slog.HandlerOptions{Level: opts.Level, ReplaceAttr: copyAttr})
	// The group keeps the game's keys apart from time, level and msg.
	return &Log{store: store, keep: keep.WithGroup("attrs"), next: opts.Next}
}

// Enabled implements [slog.Handler].
func (l *Log) Enabled(ctx context.Context, level slog.Level) bool {
	return l.keep.Enabled(ctx, level) || l.next != nil && l.next.Enabled(ctx, level)
}

// Handle implements [slog.Handler].
func (l *Log) Handle(ctx context.Context, r slog.Record) error {
	var err error
	for _, h := range [...]slog.Handler{l.keep, l.next} {
		if h != nil && h.Enabled(ctx, r.Level) {
			err = errors.Join(err, h.Handle(ctx, r))
		}
	}
	return err
}

// WithAttrs implements [slog.Handler].
func (l *Log) WithAttrs(attrs []slog.Attr) slog.Handler {
	return l.derive(func(h slog.Handler) slog.Handler { return h.WithAttrs(attrs) })
}

// WithGroup implements [slog.Handler].
func (l *Log) WithGroup(name string) slog.Handler {
	return l.derive(func(h slog.Handler) slog.Handler { return h.WithGroup(name) })
}

func (l *Log) derive(with func(slog.Handler) slog.Handler) *Log {
	derived := &Log{store: l.store, keep: with(l.keep)}
	if l.next != nil {
		derived.next = with(l.next)
	}
	return derived
}

// copyAttr has a value encoded as a component is, so that NaN, a handle and a
// func field all show.
func copyAttr(groups []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); len(groups) == 0 || kind != slog.KindAny && kind != slog.KindFloat64 {
		return a
	}
	if _, isError := a.Value.Any().(error); isError {
		return a // slog writes its text
	}
	value, err := snapshot.Take(a.Value.Any(), maxAttrValues)
	if err != nil {
		return slog.Any(a.Key, map[string]string{"error": err.Error()})
	}
	return slog.Any(a.Key, value)
}

// A logStore keeps the lines that a slog.JSONHandler writes, one to a record.
type logStore struct {
	size     int
	lines    journal.Journal[string]
	watchers resources.Notifier
}

type recordJSON struct {
	Seq   int64           `json:"seq"`
	Time  string          `json:"time,omitempty"`
	Level slog.Level      `json:"level"`
	Msg   string          `json:"msg"`
	Attrs json.RawMessage `json:"attrs,omitempty"`
	Cut   bool            `json:"cut,omitempty"`
}

func (s *logStore) Write(line []byte) (int, error) {
	kept := line
	if len(line) > maxRecordBytes {
		var err error
		if kept, err = shorten(line); err != nil {
			return 0, err
		}
	}
	s.lines.Add(string(kept), s.size)
	s.watchers.Notify(nil)
	return len(line), nil
}

// shorten cuts a record's message and its longest attributes. It masks first,
// because a part of a secret may not be recognized later.
func shorten(line []byte) ([]byte, error) {
	var r recordJSON
	if err := json.Unmarshal(line, &r); err != nil {
		return nil, err
	}
	r.mask()
	cut := func(s string, size int) string {
		if len(s) <= size {
			return s
		}
		r.Cut = true
		return strings.ToValidUTF8(s[:size], "") + "..."
	}
	r.Msg = cut(r.Msg, maxRecordBytes/2)
	if len(r.Attrs) > maxRecordBytes/2 {
		var attrs map[string]json.RawMessage
		if err := json.Unmarshal(r.Attrs, &attrs); err != nil {
			return nil, err
		}
		share := maxRecordBytes / 2 / len(attrs)
		for key, value := range attrs {
			if len(value) > share {
				text := string(value)
				_ = json.Unmarshal(value, &text)               // what is not a string stays JSON text
				attrs[key], _ = json.Marshal(cut(text, share)) // a string always encodes
			}
		}
		r.Attrs, _ = json.Marshal(attrs) // each value is valid
	}
	if len(r.Attrs) > maxRecordBytes { // the keys alone are too long
		r.Attrs, r.Cut = nil, true
	}
	return json.Marshal(r)
}

func (r *recordJSON) mask() {
	r.Msg = redact.Text(r.Msg)
	if r.Attrs != nil {
		r.Attrs = json.RawMessage(new(redact.Redactor).JSON(string(r.Attrs)))
	}
}

type logVars struct {
	Level string `uri:"level"`
	journal.Vars
}

type logJSON struct {
	Records []recordJSON `json:"records"`
	journal.Position
}

var levelNames = []string{"debug", "info", "warn", "error"}

func (s *logStore) read(ctx context.Context, req *resources.Request, in logVars) (*mcp.ReadResourceResult, error) {
	var lowest slog.Level
	if in.Level != "" && lowest.UnmarshalText([]byte(in.Level)) != nil {
		return nil, resources.Invalidf("level is %q; expected one of %s", in.Level, strings.Join(levelNames, ", "))
	}
	show := func(number int64, line string) (recordJSON, bool) {
		var r recordJSON
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return recordJSON{Seq: number, Level: slog.LevelError, Msg: "this record is not valid JSON", Cut: true}, true
		}
		if in.Level != "" && r.Level < lowest {
			return r, false
		}
		r.Seq = number
		r.mask()
		return r, true
	}
	return journal.Read(ctx, req, in.Vars, &s.lines, show, func(records []recordJSON, at journal.Position) logJSON {
		return logJSON{records, at}
	})
}

func (s *logStore) route() resources.Route {
	return resources.Typed(resources.Route{
		Pattern:     "engine/log{?level,after,limit}",
		Name:        "engine-log",
		Title:       "Log",
		Description: "The game's newest log records, oldest first. level=warn keeps warnings and errors; after=N gives those after record N.",
		MIMEType:    "application/json",
		Complete: func(_ context.Context, _ *resources.Request, name, prefix string) (values []string, _ error) {
			for _, level := range levelNames {
				if name == "level" && strings.HasPrefix(level, strings.ToLower(prefix)) {
					values = append(values, level)
				}
			}
			return values, nil
		},
		Watch: s.watchers.Watch,
	}, s.read)
}
