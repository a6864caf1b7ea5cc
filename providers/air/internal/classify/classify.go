// Package classify tells what kind of repository a folder holds, by AIR's rules.
package classify

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/textenc"
)

// A Result is a classification.
type Result struct {
	Type       string
	Stack      string // "" if none
	Confidence float64
}

// Nothing is the result for an empty folder, and for what is no folder.
var Nothing = Result{Type: "library"}

// Folder classifies dir in one walk. It reads only files at the top, and takes
// those over maxFileBytes as empty. As it goes, it passes progress the number
// of entries seen. Apart from the context's, an error is about dir itself.
func Folder(ctx context.Context, dir string, maxFileBytes int64, progress func(entries int)) (Result, error) {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return Nothing, err
	}
	w := walker{progress: progress, language: len(languages)}
	if err := w.walk(ctx, dir, true); err != nil {
		return Nothing, err
	}

	t := topFolder{dir, maxFileBytes}
	language := ""
	if w.language < len(languages) {
		language = languages[w.language].name
	}
	r := Result{Type: "library", Stack: stack(language, t.frameworks(ctx))}
	doc, service := float64(w.docs+t.docScore()), float64(t.serviceScore())
	switch total := doc + float64(w.code) + service; {
	case total == 0:
	case doc/total > 0.7:
		r.Type, r.Confidence = "documentation", min(doc/total, 0.95)
		if r.Stack == "" {
			r.Stack = "Markdown"
		}
	case service/total > 0.3 && w.code > 0:
		r.Type, r.Confidence = "service", min(service/total+0.4, 0.95)
	case t.hasManifest() && !t.hasEntryPoint(ctx, w.scripts):
		r.Confidence = 0.8
	default:
		r.Confidence = 0.6
	}
	return r, ctx.Err()
}

// A walker gathers all that the rules need to know of the whole tree.
type walker struct {
	progress   func(int)
	entries    int
	docs, code int
	language   int      // the first detected, as an index into languages
	scripts    []string // *.py at the top
}

// batch bounds the memory for a huge folder and the delay in cancelling.
const batch = 1024

func (w *walker) walk(ctx context.Context, dir string, isTop bool) error {
	folders, err := w.scan(ctx, dir, isTop)
	if err != nil && isTop {
		return err
	}
	// Below the top, what cannot be read counts as empty.
	for _, name := range folders {
		if err := w.walk(ctx, filepath.Join(dir, name), false); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// scan counts the files directly in dir, and returns its real subfolders.
func (w *walker) scan(ctx context.Context, dir string, isTop bool) (folders []string, err error) {
	// With the final dot, opening fails if dir has turned into a FIFO.
	f, err := os.Open(dir + string(filepath.Separator) + ".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for ctx.Err() == nil {
		entries, err := f.ReadDir(batch)
		if errors.Is(err, io.EOF) {
			return folders, nil
		} else if err != nil {
			return folders, err
		}
		for _, e := range entries {
			if e.Type() == fs.ModeDir {
				folders = append(folders, e.Name())
			} else {
				w.file(e.Name(), isTop)
			}
		}
		w.entries += len(entries)
		w.progress(w.entries)
	}
	return nil, ctx.Err()
}

func (w *walker) file(name string, isTop bool) {
	ext := filepath.Ext(name)
	if ext == ".md" {
		w.docs++
	}
	if i, ok := languageOfExtension[ext]; ok {
		w.code++
		w.language = min(w.language, i)
	}
	if i, ok := languageOfFile[name]; ok {
		w.language = min(w.language, i)
	}
	if isTop && ext == ".py" {
		w.scripts = append(w.scripts, name)
	}
}

// A topFolder looks at what is directly in a resource's folder.
type topFolder struct {
	dir          string
	maxFileBytes int64
}

func (t topFolder) has(name string) bool {
	_, err := os.Stat(filepath.Join(t.dir, name))
	return err == nil
}

func (t topFolder) hasFolder(name string) bool {
	info, err := os.Stat(filepath.Join(t.dir, name))
	return err == nil && info.IsDir()
}

// text returns a file's content, or "" if it cannot be read.
func (t topFolder) text(ctx context.Context, name string) string {
	data, _ := confine.ReadPath(ctx, filepath.Join(t.dir, name), name, t.maxFileBytes)
	if text, _, err := textenc.Decode(data); err == nil {
		return string(text)
	}
	return string(data) // The words sought are ASCII, which the code pages share.
}

func (t topFolder) hasEntryPoint(ctx context.Context, scripts []string) bool {
	for _, name := range scripts {
		if ctx.Err() != nil {
			return false
		}
		text := t.text(ctx, name)
		if strings.Contains(text, `__name__ == "__main__"`) || strings.Contains(text, `__name__ == '__main__'`) {
			return true
		}
	}
	var manifest map[string]json.RawMessage
	return json.Unmarshal([]byte(t.text(ctx, "package.json")), &manifest) == nil && manifest["bin"] != nil
}
