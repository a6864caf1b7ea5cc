package air

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mcpres/mcpres/providers/air/internal/task"
)

const (
	recentTasks  = 10 // in tasks/recent and a status
	contextTasks = 5  // in a review and the context

	// maxTitleBytes keeps one odd file from pushing a list past the result limit.
	maxTitleBytes = 4096

	taskIndex    = "TASKS.md"
	archiveIndex = tasksDir + "/archive/ARCHIVE.md"
)

type taskSummary struct {
	File        string       `json:"file"`
	Description string       `json:"description"`
	Status      task.Outcome `json:"status"`
	Created     *string      `json:"created"`
	Error       string       `json:"error,omitempty" jsonschema:"why the file could not be read"`
}

// newestTasks returns at most n active tasks. The order comes from the file
// names, so only those n files are opened.
func (w *workspace) newestTasks(ctx context.Context, n int) ([]taskSummary, error) {
	newest, err := w.newestNames(n)
	if err != nil {
		return nil, err
	}
	summaries := make([]taskSummary, len(newest))
	for i, t := range newest {
		summaries[i] = w.summarize(t)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

type taskName struct {
	name  string
	time  time.Time
	dated bool
}

func (w *workspace) newestNames(n int) ([]taskName, error) {
	names, err := w.markdownIn(tasksDir)
	if err != nil {
		return nil, err
	}
	newest := make([]taskName, 0, n+1)
	// Backwards, most names lose to the first few and are never inserted.
	for _, name := range slices.Backward(names) {
		t := taskName{name: name}
		t.time, t.dated = task.Timestamp(name)
		if at, _ := slices.BinarySearchFunc(newest, t, newerFirst); at < n && name != taskIndex {
			newest = slices.Insert(newest, at, t)
			newest = newest[:min(len(newest), n)]
		}
	}
	return newest, nil
}

func newerFirst(a, b taskName) int {
	switch {
	case a.dated && !b.dated:
		return -1
	case b.dated && !a.dated:
		return 1
	}
	return cmp.Or(b.time.Compare(a.time), strings.Compare(b.name, a.name))
}

// summarize lists a task even if it cannot be read, and then says why.
func (w *workspace) summarize(t taskName) taskSummary {
	s := taskSummary{File: tasksDir + "/" + t.name}
	if t.dated {
		created := t.time.Format(time.RFC3339)
		s.Created = &created
	}
	text, err := w.readText(s.File)
	if err != nil {
		s.Error = err.Error()
	}
	title, outcome := task.Summary(text)
	s.Description, s.Status = shorten(w.redactor.Text(title), maxTitleBytes), cmp.Or(outcome, task.Unknown)
	return s
}
