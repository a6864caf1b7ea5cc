package air

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/air/internal/task"
	"github.com/mcpres/mcpres/resources"
)

type createInput struct {
	Description string `json:"description" jsonschema:"a short line that gives the task its title and file name"`
	Prompt      string `json:"prompt,omitempty" jsonschema:"the request in full; the default is the description"`
	Template    string `json:"template,omitempty" jsonschema:"the name of a file in .air/templates, without .md"`
}

type createOutput struct {
	TaskFile  string `json:"task_file"`
	Timestamp string `json:"timestamp"`
}

type updateInput struct {
	TaskFile string `json:"task_file" jsonschema:"a .md file under .air/tasks, as air__task_create returns it"`
	Action   string `json:"action" jsonschema:"what was done, in one line"`
}

type updateOutput struct {
	Success  bool   `json:"success"`
	TaskFile string `json:"task_file"`
}

type completeInput struct {
	TaskFile string       `json:"task_file" jsonschema:"a .md file under .air/tasks, as air__task_create returns it"`
	Status   task.Outcome `json:"status" jsonschema:"how the task ended"`
	Notes    string       `json:"notes,omitempty" jsonschema:"added to the task's notes"`
}

type completeOutput struct {
	Success     bool         `json:"success"`
	TaskFile    string       `json:"task_file"`
	FinalStatus task.Outcome `json:"final_status"`
}

func (c *call) createTask(ctx context.Context, in createInput) (*createOutput, error) {
	if err := errors.Join(c.checkText("description", in.Description, true), c.checkText("prompt", in.Prompt, false)); err != nil {
		return nil, err
	}
	template, err := c.template(in.Template)
	if err != nil {
		return nil, err
	}
	writer, err := c.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer writer.Unlock()

	now := c.now().UTC()
	text, err := task.New(template, in.Description, in.Prompt, now, c.opts.MaxFileBytes)
	if err != nil || int64(len(text)) > c.opts.MaxFileBytes {
		return nil, c.errTooLarge("the task")
	}
	if _, err := c.files.Stat(tasksDir); errors.Is(err, fs.ErrNotExist) {
		return nil, resources.Failf("the project has no %s folder; make it first", tasksDir)
	}
	names, err := c.markdownIn(tasksDir)
	if err != nil {
		return nil, err
	}
	n, today := 1, task.DayPrefix(now)
	for _, name := range names {
		if strings.HasPrefix(name, today) {
			n++
		}
	}
	// A credential in the name could not be masked later.
	masked, slugText := c.redactor.Text(text), c.redactor.Text(in.Description)
	// Archiving lowers the count, so the name can be taken.
	for ; ctx.Err() == nil; n++ {
		out := &createOutput{tasksDir + "/" + task.FileName(now, n, slugText), now.Format(time.RFC3339)}
		c.content = []mcp.Content{
			&mcp.TextContent{Text: "Task created: " + out.TaskFile},
			embed(fileURI(c.abs(out.TaskFile)), markdownType, masked),
		}
		// A call that fails must not have made a task.
		if err := c.checkSize(out); err != nil {
			return nil, err
		}
		if err := writer.Create(out.TaskFile, []byte(text)); !errors.Is(err, fs.ErrExist) {
			return out, systemError("cannot write "+out.TaskFile, err)
		}
	}
	return nil, ctx.Err()
}

func (w *workspace) template(name string) (string, error) {
	if name == "" {
		return task.Layout, nil
	}
	if !isElement(name) {
		return "", resources.Invalidf("template must be the name of a file in %s, without .md", templatesDir)
	}
	return w.readText(templatesDir + "/" + name + ".md")
}

func fileURI(path string) string {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return u.String()
}

func (c *call) updateTask(ctx context.Context, in updateInput) (*updateOutput, error) {
	if err := c.checkText("action", in.Action, true); err != nil {
		return nil, err
	}
	name, err := c.editTask(ctx, in.TaskFile, func(doc string) (string, error) {
		return task.AddAction(doc, in.Action), nil
	})
	return &updateOutput{true, name}, err
}

func (c *call) completeTask(ctx context.Context, in completeInput) (*completeOutput, error) {
	if err := c.checkText("notes", in.Notes, false); err != nil {
		return nil, err
	}
	name, err := c.editTask(ctx, in.TaskFile, func(doc string) (string, error) {
		return task.Complete(doc, in.Status, in.Notes)
	})
	return &completeOutput{true, name, in.Status}, err
}

// editTask changes the task that a client named, and returns its name from the root.
func (w *workspace) editTask(ctx context.Context, taskFile string, edit func(string) (string, error)) (string, error) {
	writer, err := w.lock(ctx)
	if err != nil {
		return "", err
	}
	defer writer.Unlock()
	name, err := w.taskName(taskFile)
	if err != nil {
		return "", err
	}
	return name, w.editText(writer, name, func(text []byte) ([]byte, error) {
		doc, err := edit(string(text))
		return []byte(doc), inFile(name, err)
	})
}

// taskName checks that a path, and what it links to, is a task.
func (w *workspace) taskName(taskFile string) (string, error) {
	name, err := w.inside("task_file", taskFile)
	if err != nil {
		return "", err
	}
	dir, err := w.files.Resolve(tasksDir)
	if err != nil {
		return "", forClient(err)
	}
	asTask := func(name string) (string, error) {
		rest, under := strings.CutPrefix(name, dir+"/")
		if !under || path.Ext(rest) != ".md" {
			return "", resources.Invalidf("task_file must be a .md file under %s, given from the project root", tasksDir)
		}
		name = tasksDir + "/" + rest
		if rest == taskIndex || name == archiveIndex {
			return "", resources.Invalidf("%s is an index, not a task", name)
		}
		return name, nil
	}
	taskName, err := asTask(name)
	if err != nil {
		return "", err
	}
	target, err := w.files.Resolve(name)
	if err != nil {
		return "", forClient(err)
	}
	_, err = asTask(target)
	return taskName, err
}

// checkText refuses text that would leave a task unreadable.
func (w *workspace) checkText(arg, text string, required bool) error {
	switch {
	case required && strings.TrimSpace(text) == "":
		return resources.Invalidf("%s must not be blank", arg)
	case strings.ContainsRune(text, 0):
		return resources.Invalidf("%s must not hold a NUL character", arg)
	case int64(len(text)) > w.opts.MaxFileBytes:
		return w.errTooLarge("the task")
	}
	return nil
}
