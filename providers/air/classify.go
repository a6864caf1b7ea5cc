package air

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/providers/air/internal/classify"
	"github.com/mcpres/mcpres/resources"
)

type classifyInput struct {
	ResourceName string `json:"resource_name,omitempty" jsonschema:"one linked resource; the default is all"`
	UpdateConfig bool   `json:"update_config,omitempty" jsonschema:"store the type and stack in the config; needs a server that allows writing"`
}

type classifyOutput struct {
	Classifications []classification `json:"classifications"`
}

type classification struct {
	ResourceName    string  `json:"resource_name"`
	Type            string  `json:"type"`
	TechnologyStack string  `json:"technology_stack"`
	Confidence      float64 `json:"confidence" jsonschema:"from 0 to 0.95; 0 if the folder is missing or shows nothing"`
}

func (c *call) classify(ctx context.Context, in classifyInput) (*classifyOutput, error) {
	if in.UpdateConfig && !c.opts.AllowWrite {
		return nil, errReadOnly("update_config")
	}
	cfg, err := c.config()
	if err != nil {
		return nil, err
	}
	skip := func(r airconfig.Resource) bool { return in.ResourceName != "" && r.Name != in.ResourceName }
	chosen := slices.DeleteFunc(cfg.All(), skip)
	if len(chosen) == 0 && in.ResourceName != "" {
		return nil, resources.Invalidf("no linked resource is named %.300q; air__status lists them", in.ResourceName)
	}

	out := &classifyOutput{Classifications: []classification{}}
	found := map[string]classify.Result{} // The key is the real path, since two resources may share a folder.
	for i, r := range chosen {
		dir := realPath(r.Path)
		result, ok := found[dir]
		if !ok {
			result, err = classify.Folder(ctx, dir, c.opts.MaxFileBytes, c.walkProgress(ctx, r.Name, i, len(chosen)))
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case err == nil:
				found[dir] = result
			case in.ResourceName != "" && errors.Is(err, fs.ErrNotExist):
				return nil, resources.Failf("the path of resource %q does not exist", r.Name)
			case in.ResourceName != "":
				return nil, systemError(fmt.Sprintf("cannot read the path of resource %q", r.Name), err)
			}
		}
		out.Classifications = append(out.Classifications, classification{c.redactor.Value("name", r.Name), result.Type, result.Stack, result.Confidence})
		c.progress(ctx, float64(i+1), len(chosen), "Classified "+r.Name)
	}
	if !in.UpdateConfig {
		return out, nil
	}

	writer, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer writer.Unlock()
	// The config may have changed during the walks, so entries are found anew.
	return out, c.editConfig(writer, func(file *airconfig.File, cfg *airconfig.Config) error {
		file.Reclassify(func(list, index int) (typ, stack string) {
			r := cfg.Lists[list].Resources[index]
			if skip(r) {
				return "", ""
			}
			// What was not found is "", and so erases nothing that somebody wrote.
			result := found[realPath(r.Path)]
			return result.Type, result.Stack
		})
		return nil
	})
}

// walkProgress reports on the walk of one of total folders, a few times a
// second. The size is unknown, so progress only nears the next whole step.
func (c *call) walkProgress(ctx context.Context, name string, done, total int) func(entries int) {
	var last time.Time
	return func(entries int) {
		if time.Since(last) >= 250*time.Millisecond {
			part := float64(entries) / float64(entries+20_000)
			c.progress(ctx, float64(done)+part, total, fmt.Sprintf("Classifying %s: %d files and folders", name, entries))
			last = time.Now()
		}
	}
}

// progress tells the client, if it asked.
func (c *call) progress(ctx context.Context, done float64, total int, message string) {
	if token := c.req.Params.GetProgressToken(); token != nil {
		// A client that misses this can still get the result.
		_ = c.req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: token, Progress: done, Total: float64(total), Message: c.redactor.Text(message),
		})
	}
}
