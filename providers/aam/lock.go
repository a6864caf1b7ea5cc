package aam

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/yamljson"
	"github.com/mcpres/mcpres/providers/packages"
)

// A parsedLock is shared between reads and never modified.
type parsedLock struct {
	entries []lockEntry    // in the file's order
	index   map[string]int // by name
}

type lockEntry struct {
	name, version, checksum string
	origin                  packages.Origin
	line                    int32
}

func (w *Workspace) lock(ctx context.Context) (*parsedLock, error) {
	lock, err := loadFromProject(ctx, w, w.locks, lockFile, func(tree *yamljson.Value) (*parsedLock, error) {
		f := rootField(lockFile, tree)
		lock := decodeLock(f)
		return lock, f.err()
	})
	if isMissing(err) {
		return &parsedLock{}, nil
	}
	return lock, forClient(err)
}

func decodeLock(f *field) *parsedLock {
	lock := &parsedLock{index: map[string]int{}}
	f.get("resolved_at").text()
	all := f.get("packages")
	if all.unset() {
		return lock
	}
	for p := range all.members() {
		if !p.is(yamljson.Map) {
			continue
		}
		name, commit := p.get("source_name"), p.get("source_commit")
		lock.index[p.key] = len(lock.entries)
		lock.entries = append(lock.entries, lockEntry{
			name:     p.key,
			version:  p.need("version").text(),
			origin:   packages.Origin{Source: p.need("source").text(), Name: name.textOrEmpty(), Commit: commit.textOrEmpty()},
			checksum: p.need("checksum").text(),
			line:     p.line,
		})
		if name.unset() != commit.unset() {
			p.fail("must have both source_name and source_commit, or neither")
		}
		for dep := range p.get("dependencies").members() {
			dep.text()
		}
		if sums := p.get("file_checksums"); !sums.unset() {
			sums.get("algorithm").text()
			for file := range sums.get("files").members() {
				file.text()
			}
		}
	}
	return lock
}

// find looks up a name from a URI, where scope--name stands for @scope/name.
func (l *parsedLock) find(name string) *lockEntry {
	if scope, rest, ok := strings.Cut(name, "--"); ok {
		if i, ok := l.index["@"+scope+"/"+rest]; ok {
			return &l.entries[i]
		}
	}
	if i, ok := l.index[name]; ok {
		return &l.entries[i]
	}
	return nil
}

// manifest returns the name of e's manifest within packagesDir. Checking the
// package's name is what keeps a lock file from pointing anywhere else.
func (e *lockEntry) manifest() (string, error) {
	if !isPackageName(e.name) {
		return "", forClient(&fileError{lockFile, fmt.Errorf("line %d: %q %s", e.line, excerpt(e.name), packageNameRule)})
	}
	return folderOf(e.name) + "/" + manifestFile, nil
}
