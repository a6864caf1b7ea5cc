package air

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/providers/air/internal/classify"
	"github.com/mcpres/mcpres/resources"
)

type linkInput struct {
	Path         string `json:"path" jsonschema:"the folder to link: absolute, from ~, or relative to the project root"`
	Name         string `json:"name,omitempty" jsonschema:"the name of the link under repos/; the default is the folder's name"`
	Relationship string `json:"relationship,omitempty" jsonschema:"review to only read the repository, developer to also change it"`
	ResourceType string `json:"resource_type,omitempty" jsonschema:"the default is to classify the folder"`
}

type linkOutput struct {
	Success  bool           `json:"success"`
	Resource linkedResource `json:"resource"`
}

type linkedResource struct {
	Name         string `json:"name"`
	Path         string `json:"path"`
	Type         string `json:"type"`
	Relationship string `json:"relationship"`
}

func (c *call) addLink(ctx context.Context, in linkInput) (*linkOutput, error) {
	dir, err := c.linkTarget(in.Path)
	if err != nil {
		return nil, err
	}
	list, r := "review", airconfig.Resource{
		Name: cmp.Or(in.Name, filepath.Base(dir)), Path: dir, Type: in.ResourceType,
		Relationship: "review-only", Branch: "main", Outputs: []string{}, Contributions: []airconfig.Contribution{},
	}
	if in.Relationship == "developer" {
		list, r.Relationship, r.Writable = "develop", "developer", true
	}
	if !isElement(r.Name) {
		return nil, resources.Invalidf(`name must be a single path element other than "." and ".."`)
	}
	nameIsFree := func(cfg *airconfig.Config) error {
		for _, other := range cfg.All() {
			switch {
			case other.Name != r.Name:
			case other.Path == r.Path:
				return resources.Invalidf("a resource named %q is already linked, to this same folder", r.Name)
			default:
				return resources.Invalidf("a resource named %q is already linked; choose another name", r.Name)
			}
		}
		return nil
	}
	cfg, err := c.config()
	if err == nil {
		err = nameIsFree(cfg)
	}
	if err != nil {
		return nil, err
	}

	// The walk can be long, so it comes before the lock.
	if r.Type == "" {
		result, err := classify.Folder(ctx, dir, c.opts.MaxFileBytes, c.walkProgress(ctx, r.Name, 0, 1))
		if err != nil {
			return nil, systemError("cannot read the folder at path", err)
		}
		r.Type = result.Type
		if result.Stack != "" {
			r.TechnologyStack = &result.Stack
		}
	}

	writer, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer writer.Unlock()
	link := reposDir + "/" + r.Name
	// A call that was killed between the link and the config left the link, so
	// a retry takes over a link to the same folder.
	linkExisted := writer.LinksTo(dir, link)
	if !linkExisted {
		err = writer.Symlink(dir, link)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, resources.Invalidf("%s already exists; choose another name", link)
	}
	if err != nil {
		return nil, systemError("cannot make the link "+link, err)
	}
	err = c.editConfig(writer, func(file *airconfig.File, cfg *airconfig.Config) error {
		file.Add(list, r)
		return nameIsFree(cfg)
	})
	if err != nil && !linkExisted {
		err = errors.Join(err, writer.RemoveSymlink(link))
	}
	if err != nil {
		return nil, err
	}
	return &linkOutput{true, linkedResource{c.redactor.Value("name", r.Name), c.redactor.Value("path", r.Path), r.Type, r.Relationship}}, nil
}

// linkTarget returns the real folder that path names, which may be anywhere.
func (w *workspace) linkTarget(path string) (string, error) {
	if strings.TrimSpace(path) == "" || isURL(path) {
		return "", resources.Invalidf("path must name a folder on the server's machine; clone a remote repository first")
	}
	dir, err := filepath.EvalSymlinks(w.locate(path))
	if errors.Is(err, fs.ErrPermission) {
		return "", systemError("cannot reach path", err)
	} else if err != nil {
		return "", resources.Invalidf("path %.300q does not exist", path)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", resources.Invalidf("path %.300q is not a folder", path)
	}
	if !utf8.ValidString(dir) {
		return "", resources.Invalidf("path %.300q leads to a name that is not UTF-8, which the config cannot hold", path)
	}
	return dir, nil
}

// isElement reports whether name is one path element on every system.
func isElement(name string) bool {
	return name != "." && filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}
