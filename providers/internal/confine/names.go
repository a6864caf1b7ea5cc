package confine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpres/mcpres/providers/internal/parsed"
)

// Reading and sorting the names of a large folder is slow, and every list,
// completion, page and miss needs them. So requests share one copy, for as long
// as the folder's stamp says that it is right.
const largeFolder = 2048 // names

// keptNames are the sorted names of one large folder.
type keptNames struct {
	names  []dirName
	folder fs.FileInfo
	readAt time.Time // when the reading began
}

var largeFolders = parsed.Cache[keptNames]{Size: func(k keptNames) int64 { return 64 * int64(len(k.names)) }}

// readNames returns the sorted names in the folder f. The caller must not
// change them.
func readNames(ctx context.Context, f *os.File) ([]dirName, error) {
	askedAt := time.Now()
	names, more, err := readSome(ctx, f, nil)
	if err != nil || !more {
		return sortNames(names), err
	}
	folder, err := f.Stat()
	if err != nil {
		return nil, err
	}
	stamp := parsed.StampOf(folder)
	current := func(k keptNames) bool {
		unchanged := parsed.StampOf(k.folder) == stamp && stamp.Settled(k.readAt)
		return os.SameFile(k.folder, folder) && (unchanged || k.readAt.After(askedAt))
	}
	k, err := largeFolders.Make(ctx, filepath.Clean(f.Name()), current, func(ctx context.Context) (keptNames, error) {
		k := keptNames{folder: folder, readAt: time.Now()}
		_, err := f.Seek(0, io.SeekStart)
		for more := true; more && err == nil; {
			k.names, more, err = readSome(ctx, f, k.names)
		}
		sortNames(k.names)
		return k, err
	})
	return k.names, err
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
