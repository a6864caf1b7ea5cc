package air

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/mcpres/mcpres/providers/air/internal/store"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/textenc"
	"github.com/mcpres/mcpres/resources"
)

// Places in a project.
const (
	airDir        = ".air"
	configFile    = ".air/air-config.json"
	oldConfigFile = "air-config.json"
	tasksDir      = ".air/tasks"
	contextDir    = ".air/context"
	templatesDir  = ".air/templates"
	reposDir      = "repos"
)

// A workspace is a project's root, open for one request.
type workspace struct {
	*Project
	ctx   context.Context // of that request
	root  string          // absolute, and free of links
	files *confine.Root
}

// inProject runs f on the project as it is now.
func inProject[T any](ctx context.Context, p *Project, f func(*workspace) (T, error)) (T, error) {
	return inProjectAt(ctx, p, p.dir, f)
}

func inProjectAt[T any](ctx context.Context, p *Project, dir string, f func(*workspace) (T, error)) (none T, err error) {
	root := findRoot(dir)
	if root == "" {
		return none, resources.NotFoundf("no AIR project here: start the server in a folder that has .air " +
			"(made by \"air init\"), or point at one with AIR_PROJECT_ROOT or the server's folder option (-dir)")
	}
	files, err := store.Files(ctx, root)
	if err != nil {
		return none, forClient(err)
	}
	defer files.Close()
	return f(&workspace{Project: p, ctx: ctx, root: root, files: files})
}

func (w *workspace) read(name string) ([]byte, error) {
	data, err := w.files.Read(w.ctx, name, w.opts.MaxFileBytes)
	if w.ctx.Err() != nil {
		return nil, w.ctx.Err()
	}
	return data, forClient(err)
}

func (w *workspace) readText(name string) (string, error) {
	data, err := w.read(name)
	if err != nil {
		return "", err
	}
	text, _, err := decode(name, data)
	return string(text), err
}

func decode(name string, data []byte) ([]byte, textenc.Encoding, error) {
	text, enc, err := textenc.Decode(data)
	return text, enc, inFile(name, err)
}

// markdownIn returns the names of the *.md files directly in dir, sorted. It
// opens none of them. A missing folder is empty.
func (w *workspace) markdownIn(dir string) ([]string, error) {
	entries, err := w.files.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, forClient(err)
	}
	names := make([]string, 0, len(entries))
	for _, e := range entries {
		// macOS and Emacs put such files beside the real ones.
		isLeftover := strings.HasPrefix(e.Name(), "._") || strings.HasPrefix(e.Name(), ".#")
		if strings.HasSuffix(e.Name(), ".md") && !e.IsDir() && !isLeftover {
			names = append(names, e.Name())
		}
	}
	return names, nil
}

// lock is the only way to a Writer.
func (w *workspace) lock(ctx context.Context) (*store.Writer, error) {
	if !w.opts.AllowWrite {
		return nil, errReadOnly("this")
	}
	writer, err := store.Lock(ctx, w.root)
	return writer, systemError("cannot lock the project", err)
}

// editText rewrites a file in the encoding that it has.
func (w *workspace) editText(writer *store.Writer, name string, edit func(text []byte) ([]byte, error)) error {
	err := writer.Update(name, w.opts.MaxFileBytes, func(old []byte) ([]byte, error) {
		text, enc, err := decode(name, old)
		if err == nil {
			text, err = edit(text)
		}
		if err != nil {
			return nil, err
		}
		data := enc.Encode(text)
		if int64(len(data)) > w.opts.MaxFileBytes {
			return nil, w.errTooLarge(name)
		}
		return data, nil
	})
	return systemError("cannot write "+name, err)
}
