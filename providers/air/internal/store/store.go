// Package store changes the files of a project without losing anything: one
// writer at a time across processes, and each file replaced in one step.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"time"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
)

// tempName is where a file is written before it takes its place. The lock
// makes one name enough, and so the next write clears what a kill left.
const tempName = ".air-write.tmp"

// ErrKeepsChanging says that a program that ignores the lock kept rewriting a file.
var ErrKeepsChanging = errors.New("another program keeps changing it; try again")

// A Writer holds a project's lock. Names are slash-separated and relative to
// the project, and cannot lead out of it.
type Writer struct {
	files  *confine.Root
	root   *os.Root
	unlock func()
}

// Lock waits until no other Writer, in any process, has dir. The system drops
// the lock of a process that dies.
func Lock(ctx context.Context, dir string) (*Writer, error) {
	for wait := time.Millisecond; ; wait = min(2*wait, 32*time.Millisecond) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		unlock, err := tryLock(dir)
		if err != nil {
			return nil, err
		}
		if unlock != nil {
			return open(ctx, dir, unlock)
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait/2 + rand.N(wait)):
		}
	}
}

// Policy hides only .git and credential files. AIR's files are often ignored by
// git, and are read by their names, so no other rule may hide them.
var Policy = policy.Options{ShowIgnored: true, Hidden: true}

// Files opens a project for reading.
func Files(ctx context.Context, dir string) (*confine.Root, error) {
	return confine.Folder{Dir: dir, Policy: Policy}.Open(ctx)
}

func open(ctx context.Context, dir string, unlock func()) (*Writer, error) {
	files, err := Files(ctx, dir)
	if err != nil {
		unlock()
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		files.Close()
		unlock()
		return nil, err
	}
	return &Writer{files, root, unlock}, nil
}

// Unlock ends the Writer.
func (w *Writer) Unlock() {
	w.files.Close()
	w.root.Close()
	w.unlock()
}

// place returns name with the links in its folder resolved, as os.Root
// refuses absolute links even when they stay inside.
func (w *Writer) place(name string) (string, error) {
	dir, err := w.files.Resolve(path.Dir(name))
	return path.Join(dir, path.Base(name)), err
}

// Create writes a new file. If the name is taken the error is fs.ErrExist.
func (w *Writer) Create(name string, data []byte) error {
	name, err := w.place(name)
	if err != nil {
		return err
	}
	temp, err := w.writeTemp(name, data, nil)
	defer w.discard(temp)
	if err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a file.
	err = w.root.Link(temp, name)
	if err != nil {
		// Some file systems have no links. There the lock has to do.
		_, err = w.root.Lstat(name)
		if err == nil {
			return fs.ErrExist
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = w.root.Rename(temp, name)
		}
	}
	w.syncFolder(name)
	return err
}

// Update replaces a file of at most limit bytes with what edit makes of it. It
// keeps the file's mode, and follows a link rather than replacing it.
//
// Editors and AIR itself take no lock. So the file is read again just before
// it is replaced, and edit is called again if it has changed.
func (w *Writer) Update(name string, limit int64, edit func(old []byte) ([]byte, error)) error {
	for range 5 {
		if done, err := w.tryUpdate(name, limit, edit); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: %w", name, ErrKeepsChanging)
}

func (w *Writer) tryUpdate(name string, limit int64, edit func([]byte) ([]byte, error)) (done bool, err error) {
	// A write that has begun is finished, so no context ends these reads.
	old, err := w.files.Read(context.Background(), name, limit)
	if err != nil {
		return false, err
	}
	data, err := edit(old)
	if err != nil || bytes.Equal(data, old) {
		return true, err
	}
	target, err := w.files.Resolve(name)
	if err != nil {
		return false, err
	}
	// A rename would ignore that the file is read-only.
	f, err := w.root.OpenFile(target, os.O_RDWR, 0)
	if err != nil {
		return false, err
	}
	info, err := f.Stat()
	if err := errors.Join(err, f.Close()); err != nil {
		return false, err
	}
	temp, err := w.writeTemp(target, data, info)
	defer w.discard(temp)
	if err != nil {
		return false, err
	}
	if now, err := w.files.Read(context.Background(), name, limit); err != nil || !bytes.Equal(now, old) {
		return false, err
	}
	err = replace(w.root, temp, target)
	w.syncFolder(target)
	return true, err
}

// writeTemp writes data beside name, with the mode and owner of like if given.
func (w *Writer) writeTemp(name string, data []byte, like fs.FileInfo) (temp string, err error) {
	temp = path.Join(path.Dir(name), tempName)
	w.discard(temp) // It may still be linked to a task, so it must not be truncated.
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = 0o600
	}
	f, err := w.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return temp, err
	}
	_, err = f.Write(data)
	if like != nil {
		keepOwner(f, like)
		_ = f.Chmod(like.Mode()) // It fails only on file systems that have no modes.
	}
	return temp, errors.Join(err, f.Sync(), f.Close())
}

func (w *Writer) discard(temp string) { _ = w.root.Remove(temp) }

// syncFolder makes a new name durable, on systems that can.
func (w *Writer) syncFolder(name string) {
	if dir, err := w.root.Open(path.Dir(name)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}

// Symlink makes name a link to target, and name's folder if that is missing.
// If the name is taken the error is fs.ErrExist.
func (w *Writer) Symlink(target, name string) error {
	if _, err := w.files.Stat(path.Dir(name)); errors.Is(err, fs.ErrNotExist) {
		if err := w.root.Mkdir(path.Dir(name), 0o777); err != nil {
			return err
		}
	}
	name, err := w.place(name)
	if err != nil {
		return err
	}
	return w.root.Symlink(target, name)
}

// LinksTo reports whether name is a link whose target is written as given.
func (w *Writer) LinksTo(target, name string) bool {
	name, err := w.place(name)
	if err != nil {
		return false
	}
	got, err := w.root.Readlink(name)
	return err == nil && got == target
}

// RemoveSymlink removes name if it is a link, and nothing else.
func (w *Writer) RemoveSymlink(name string) error {
	name, err := w.place(name)
	if err != nil {
		return err
	}
	if _, err := w.root.Readlink(name); err != nil {
		return err
	}
	return w.root.Remove(name)
}
