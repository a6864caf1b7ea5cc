// Package skills serves agent skills through MCP's Skills extension.
//
// A skill is a folder of instructions for a model. Its SKILL.md file starts with
// YAML front matter that gives its name and description. Each of its files is a
// resource, such as skill://review/SKILL.md. The extension adds methods by which
// a client lists the skills, with a digest of every file.
//
// A skill whose front matter the extension does not allow is left out of its
// methods skills/list and skills/get, but is still served as resources.
//
// Add [Library.Routes] to a Mux, and then call [Library.AddExtension].
package skills

import (
	"cmp"
	"context"
	"io/fs"
	"log/slog"
	"path"
	"path/filepath"
	"sync"

	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/providers/kit"
)

// A Location says where skills are: in a folder that holds them at any depth,
// or that is itself one skill.
type Location struct {
	// Dir is a folder on disk, which need not exist yet. No link is followed out of it.
	Dir string
	// FS, if it is not nil, is used in place of Dir. It is not watched.
	FS fs.FS
	// Path is the slash-separated folder of the skills within Dir or FS. It is
	// no part of their URIs. The default is all of Dir or FS.
	Path string
}

// Options adjust a [Library]. A zero field has its default.
type Options struct {
	// Logger is told of each skill or file that is left out, and of each skill
	// that a client may refuse. The default is [slog.Default].
	Logger *slog.Logger
	// MaxFileBytes limits the size of one file. A skill with a larger one is
	// left out of skills/list. The default is 8 MiB.
	MaxFileBytes int64
	// Policy loosens the rules for which files are served. A Location's Path is
	// read even if it is hidden or ignored as a whole.
	Policy kit.Policy
}

// A Library is the skills at some locations. Every request sees them as they are
// now. It is safe for concurrent use.
//
// A digest is kept until its file's size, time of modification or time of status
// change differs. Windows and most [fs.FS] have no time of status change, so there
// a program that rewrites a file must not restore both of the others.
type Library struct {
	locations    []*Location
	logger       *slog.Logger
	maxFileBytes int64
	policy       kit.Policy

	digests    parsed.Cache[digest]
	skillFiles parsed.Cache[parsedSkillFile]

	mu     sync.Mutex
	warned map[warning]bool
}

// New returns the library of the given locations. If two of them have a skill at
// one path, the earlier wins. Nil opts give the defaults.
func New(opts *Options, locations ...Location) *Library {
	opts = cmp.Or(opts, &Options{})
	l := &Library{
		logger:       opts.Logger,
		maxFileBytes: cmp.Or(max(opts.MaxFileBytes, 0), 8<<20),
		policy:       opts.Policy,
		digests:      parsed.Cache[digest]{Growth: 1, Size: func(d digest) int64 { return int64(len(d.sum)) }},
		// Only the front matter is parsed, and that waits for room by itself.
		skillFiles: parsed.Cache[parsedSkillFile]{Growth: 3, Size: parsedSkillFile.size},
		warned:     map[warning]bool{},
	}
	for _, f := range locations {
		f.Path = path.Clean(f.Path)
		if abs, err := filepath.Abs(f.Dir); err == nil {
			f.Dir = abs
		}
		l.locations = append(l.locations, &f)
	}
	return l
}

// A warning is a line of the log.
type warning struct{ message, file, cause string }

const maxRememberedWarnings = 10_000

// warn logs a problem with a file of f once, although each request meets it again.
func (l *Library) warn(ctx context.Context, message string, f *Location, name, cause string) {
	if ctx.Err() != nil {
		return // The cause may be that the work was cut short.
	}
	if f.FS == nil {
		name = filepath.Join(f.Dir, filepath.FromSlash(name))
	}
	w := warning{message, name, cause}
	l.mu.Lock()
	if len(l.warned) == maxRememberedWarnings {
		clear(l.warned)
	}
	repeated := l.warned[w]
	l.warned[w] = true
	l.mu.Unlock()
	if !repeated {
		cmp.Or(l.logger, slog.Default()).Warn(message, "file", name, "cause", cause)
	}
}
