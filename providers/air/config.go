package air

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/providers/air/internal/store"
	"github.com/mcpres/mcpres/providers/internal/parsed"
	"github.com/mcpres/mcpres/resources"
)

var errNoConfig = errors.New("the project has no " + configFile)

// configName returns the config that AIR would read.
func (w *workspace) configName() (string, error) {
	for _, name := range []string{configFile, oldConfigFile} {
		if _, err := w.files.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			return name, nil
		}
	}
	return "", resources.Failf("%w", errNoConfig)
}

// rawConfig reads the config as JSON, valid for AIR or not. The file is shared,
// and must not be edited.
func (w *workspace) rawConfig() (name string, file *airconfig.File, err error) {
	if name, err = w.configName(); err != nil {
		return "", nil, err
	}
	info, err := w.files.Stat(name)
	if err != nil {
		return "", nil, forClient(err)
	}
	// Each request makes its own answer, even of a file that is already parsed.
	if err := resources.Reserve(w.ctx, 2*info.Size()); err != nil {
		return "", nil, err
	}
	found := parsed.File{Key: w.abs(name), Info: info, Read: func(context.Context) ([]byte, error) { return w.read(name) }}
	file, err = w.configs.Get(w.ctx, found, func(_ context.Context, data []byte) (*airconfig.File, error) {
		text, _, err := decode(name, data)
		if err != nil {
			return nil, err
		}
		file, err := airconfig.Parse(text, w.opts.MaxDepth)
		return file, inFile(name, err)
	})
	return name, file, err
}

// A configReading is what came of reading the config once.
type configReading struct {
	file *airconfig.File   // nil unless it is a JSON object
	cfg  *airconfig.Config // nil unless it is valid for AIR too
	err  error             // why either is nil
}

func (w *workspace) readConfig() configReading {
	name, file, err := w.rawConfig()
	if err != nil {
		return configReading{err: err}
	}
	cfg, err := w.load(name, file)
	return configReading{file, cfg, err}
}

// config reads the config, with its paths made absolute.
func (w *workspace) config() (*airconfig.Config, error) {
	read := w.readConfig()
	return read.cfg, read.err
}

func (w *workspace) load(name string, file *airconfig.File) (*airconfig.Config, error) {
	cfg, err := file.Config(w.now())
	if err != nil {
		return nil, inFile(name, err)
	}
	for _, list := range cfg.Lists {
		for i := range list.Resources {
			r := &list.Resources[i]
			r.Path = w.locate(r.Path)
		}
	}
	return cfg, nil
}

func isURL(s string) bool { return strings.Contains(s, "://") }

// locate returns the folder that a resource's path names. The path is masked
// first if it is a URL, since joining would spoil the form that masking knows.
func (w *workspace) locate(path string) string {
	if isURL(path) {
		path = w.redactor.Text(path)
	}
	return w.abs(w.expandHome(path))
}

// editConfig changes a valid config, in the file from which it was read.
func (w *workspace) editConfig(writer *store.Writer, edit func(*airconfig.File, *airconfig.Config) error) error {
	name, err := w.configName()
	if err != nil {
		return err
	}
	return w.editText(writer, name, func(text []byte) ([]byte, error) {
		file, err := airconfig.Parse(text, w.opts.MaxDepth)
		if err != nil {
			return nil, inFile(name, err)
		}
		cfg, err := w.load(name, file)
		if err == nil {
			err = edit(file, cfg)
		}
		return file.Text(), err
	})
}

// publicConfig is config with credentials masked, for showing only.
func (w *workspace) publicConfig() (*airconfig.Config, error) {
	cfg, err := w.config()
	if err == nil {
		w.maskConfig(cfg)
	}
	return cfg, err
}
