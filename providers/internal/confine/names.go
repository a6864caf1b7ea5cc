package confine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// Reading and sorting the names of a large folder is slow, and every list,
// completion, page and miss needs them. So requests share one copy, for as long
// as the folder's modification time says that it is right.
const (
	largeFolder    = 2048 // names
	maxKeptFolders = 8
	keepNamesFor   = 30 * time.Second // after their last use
)

// keptNames are the sorted names of one large folder.
type keptNames struct {
	folder fs.FileInfo // its identity
	expiry *time.Timer

	turn    chan struct{} // held while the fields below are used
	names   []dirName
	readAt  time.Time // when the reading began
	modTime time.Time // the folder's, at that moment
}

var kept struct {
	sync.Mutex
	folders []*keptNames // the one used last is at the end
}

// readNames returns the sorted names in the folder f. The caller must not
// change them.
func readNames(ctx context.Context, f *os.File) ([]dirName, error) {
	askedAt := time.Now()
	names, more, err := readSome(ctx, f, nil)
	if err != nil || !more {
		return sortNames(names), err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	k := keptFor(info)
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if k.readAt.After(askedAt) || k.stillRight(info.ModTime()) {
		return k.names, nil
	}
	if err := k.read(ctx, f); err != nil {
		return nil, err
	}
	return k.names, nil
}

// stillRight reports whether the folder, whose time is now modTime, cannot have
// changed since it was read. File times move in ticks, so a change in the same
// tick as an earlier one does not show.
func (k *keptNames) stillRight(modTime time.Time) bool {
	tick := 50 * time.Millisecond
	if modTime.Nanosecond() == 0 {
		tick = 2 * time.Second // as on FAT
	}
	return k.names != nil && modTime.Equal(k.modTime) && k.readAt.Sub(modTime) > tick
}

func (k *keptNames) read(ctx context.Context, f *os.File) error {
	readAt := time.Now()
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	names := make([]dirName, 0, len(k.names))
	for more := true; more; {
		names, more, err = readSome(ctx, f, names)
		if err != nil {
			return err
		}
	}
	k.names, k.readAt, k.modTime = sortNames(names), readAt, info.ModTime()
	return nil
}

// keptFor returns the place for the names of a folder, which may be empty.
func keptFor(folder fs.FileInfo) *keptNames {
	kept.Lock()
	defer kept.Unlock()
	var k *keptNames
	if i := slices.IndexFunc(kept.folders, func(k *keptNames) bool { return os.SameFile(k.folder, folder) }); i >= 0 {
		k = kept.folders[i]
		k.drop()
		k.expiry.Reset(keepNamesFor)
	} else {
		k = &keptNames{folder: folder, turn: make(chan struct{}, 1)}
		k.expiry = time.AfterFunc(keepNamesFor, func() {
			kept.Lock()
			defer kept.Unlock()
			k.drop()
		})
	}
	if len(kept.folders) == maxKeptFolders {
		kept.folders[0].drop()
	}
	kept.folders = append(kept.folders, k)
	return k
}

// drop forgets k. The caller holds the lock on kept.
func (k *keptNames) drop() {
	k.expiry.Stop()
	kept.folders = slices.DeleteFunc(kept.folders, func(other *keptNames) bool { return other == k })
}

// readSome appends the next names of f, and reports whether more may follow.
func readSome(ctx context.Context, f *os.File, names []dirName) (_ []dirName, more bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	entries, err := f.ReadDir(largeFolder)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	return appendNames(names, entries), len(entries) == largeFolder, nil
}

func appendNames(names []dirName, entries []fs.DirEntry) []dirName {
	names = slices.Grow(names, len(entries))
	for _, e := range entries {
		names = append(names, dirName{e.Name(), e.Type()})
	}
	return names
}

func sortNames(names []dirName) []dirName {
	slices.SortFunc(names, func(a, b dirName) int { return strings.Compare(a.name, b.name) })
	return names
}
