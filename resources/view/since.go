package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// A change is the answer to since.
type change struct {
	Rev     revision `json:"rev"`
	Next    string   `json:"next"`
	Changed *bool    `json:"changed,omitempty"` // nil if there is nothing to compare with
	Note    string   `json:"note,omitempty"`
	Diff    string   `json:"diff,omitempty"`
}

func (c *change) addNote(note string) { c.Note = strings.TrimSpace(c.Note + " " + note) }

// since answers with what has changed since a revision.
func (r *read) since(ctx context.Context, q query) (*mcp.ReadResourceResult, error) {
	// A diff can be larger than either content, so it is cut even with no budget.
	budget := cmp.Or(r.req.Budget(), r.req.MaxResultBytes()*3/4)

	// An answer that was cut is kept, so that it can be read to its end while the
	// content goes on changing.
	if kept := r.memory.recall(r.answerKey(q, q.rev)); kept != nil {
		res, _, err := r.content(ctx, q) // the caller must still be able to read it
		if err != nil || asksForInput(res) {
			return res, err
		}
		res.Contents = kept
		return r.send(ctx, q, res, "", budget)
	}
	res, err := r.compare(ctx, &q)
	if err != nil {
		return nil, err
	}
	if !withinBudget(res, budget) {
		r.memory.keep(r.answerKey(q, checksum(res.Contents)), res.Contents)
	}
	return r.send(ctx, q, res, "", budget)
}

func (r *read) answerKey(q query, rev string) memoryKey {
	return r.memoryKey(q, string(q.since)+"@"+rev)
}

// compare waits for a change, and returns the whole answer. If q.since is "now",
// it becomes the revision that that stood for.
func (r *read) compare(ctx context.Context, q *query) (*mcp.ReadResourceResult, error) {
	start := time.Now()
	onlyStarts := q.since == revisionNow && q.wait == 0
	var answer change
	res, changed, err := r.await(ctx, q.wait, func() (*mcp.ReadResourceResult, bool, error) {
		res, reminder, err := r.content(ctx, *q)
		if err != nil || asksForInput(res) {
			return res, err == nil, err
		}
		answer = r.remember(*q, res.Contents, reminder)
		if q.since == revisionNow {
			q.since = answer.Rev
		}
		return res, !answer.Rev.sameContent(q.since), nil
	})
	if err != nil || asksForInput(res) {
		return res, err
	}
	if !onlyStarts {
		answer.Changed = &changed
	}
	if changed {
		if err := r.describe(ctx, *q, res.Contents, &answer); err != nil {
			return nil, err
		}
	} else if waited := time.Since(start); waited < q.wait {
		answer.addNote(fmt.Sprintf("It waited %.1f s, as long as one read may.", waited.Seconds()))
	}
	res.Contents, err = r.encode(answer, res.Contents)
	return res, err
}

// remember keeps the content for its caller, and starts the answer.
func (r *read) remember(q query, contents []*mcp.ResourceContents, reminder string) change {
	rev := r.revisionOf(contents)
	answer := change{Rev: rev, Next: withQuery(r.req.SentURI(), append(q.contentKeys(true), keySince+"="+string(rev))...)}
	if reminder == "" && len(contents) > 0 {
		reminder = r.reminderFor(rawJSON(contents[0].Text))
	}
	answer.addNote(reminder)
	if slices.ContainsFunc(contents, isBlob) {
		return answer
	}
	if whyNot := r.memory.keep(r.memoryKey(q, string(rev)), contents); whyNot != "" {
		answer.addNote("The content is not remembered, since " + whyNot + ". So next tells whether it has changed, but not how.")
	}
	return answer
}

// describe adds to the answer how the content has changed, or why that is not known.
func (r *read) describe(ctx context.Context, q query, contents []*mcp.ResourceContents, answer *change) (err error) {
	if slices.ContainsFunc(contents, isBlob) {
		answer.addNote("The content is binary, so there is no diff.")
		return nil
	}
	old := r.memory.recall(r.memoryKey(q, string(q.since)))
	if old == nil {
		answer.addNote("That revision is not kept, so there is no diff: read the whole, without since.")
		return nil
	}
	answer.Diff, err = diffContents(ctx, old, contents)
	if answer.Diff == "" {
		answer.addNote("Only the layout has changed.")
	}
	return err
}

// encode keeps the _meta of the content, which may say that it is masked.
func (r *read) encode(answer change, contents []*mcp.ResourceContents) ([]*mcp.ResourceContents, error) {
	res, err := resources.JSON(answer)
	if err != nil {
		return nil, err
	}
	res.Contents[0].URI = r.req.URI
	if len(contents) > 0 {
		res.Contents[0].Meta = contents[0].Meta
	}
	return res.Contents, nil
}

func isBlob(c *mcp.ResourceContents) bool { return c.Blob != nil }
