package air

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/providers/internal/git"
	"github.com/mcpres/mcpres/resources"
)

// focuses are the values of a review's focus.
var focuses = []string{"security", "performance", "architecture"}

// maxFilesBytes keeps git's command line within what Windows allows.
const maxFilesBytes = 24 << 10

type reviewInput struct {
	PR    bool     `json:"pr,omitempty" jsonschema:"compare base with HEAD, instead of HEAD with the work tree"`
	Base  string   `json:"base,omitempty" jsonschema:"the branch, tag or commit that pr compares with"`
	Files []string `json:"files,omitempty" jsonschema:"only the uncommitted changes to these files or folders, from the project root; overrides pr"`
	Focus string   `json:"focus,omitempty" jsonschema:"repeated in the result; it filters nothing"`
}

type review struct {
	ID        string        `json:"review_id"`
	Timestamp string        `json:"timestamp"`
	Focus     string        `json:"focus,omitempty"`
	Changes   changes       `json:"changes"`
	Context   reviewContext `json:"context"`
}

type changes struct {
	FilesChanged   int        `json:"files_changed"`
	Insertions     int        `json:"insertions"`
	Deletions      int        `json:"deletions"`
	Files          []git.File `json:"files"`
	Diff           string     `json:"diff"`
	DiffTruncated  bool       `json:"diff_truncated,omitempty" jsonschema:"diff stops early; the totals are still those of the whole"`
	FilesTruncated bool       `json:"files_truncated,omitempty" jsonschema:"files stops early"`
}

type reviewContext struct {
	Project          *projectBrief        `json:"project" jsonschema:"null if the project has no config"`
	RelatedResources []airconfig.Resource `json:"related_resources"`
	RecentTasks      []taskSummary        `json:"recent_tasks"`
	Standards        map[string]string    `json:"standards"`
	SkippedStandards []string             `json:"skipped_standards,omitempty" jsonschema:"each file left out of standards, and why"`
}

type projectBrief struct {
	Name          string `json:"name"`
	Mode          string `json:"mode"`
	ResourceCount int    `json:"resource_count"`
}

func (c *call) review(ctx context.Context, in reviewInput) (*review, error) {
	query, err := c.query(in)
	if err != nil {
		return nil, err
	}
	diff, err := git.Diff(ctx, c.root, query)
	if problem := git.Problem(""); errors.As(err, &problem) {
		return nil, forClient(problem)
	} else if err != nil {
		return nil, err
	}
	now := c.now().UTC()
	r := &review{
		ID: now.Format("20060102-150405-") + randomID(), Timestamp: now.Format(time.RFC3339), Focus: in.Focus,
		Changes: changes{
			FilesChanged: len(diff.Files), Insertions: diff.Insertions, Deletions: diff.Deletions,
			Files: diff.Files, Diff: c.maskDiff(c.withoutCredentials(diff.Text)), DiffTruncated: diff.Cut,
		},
	}
	if r.Context, err = c.reviewContext(ctx); err != nil {
		return nil, err
	}

	c.wholeURI = c.uri("review/", r.ID)
	for {
		text := encode(r)
		c.content = []mcp.Content{&mcp.TextContent{Text: r.Changes.summary()}, embed(c.wholeURI, jsonType, text)}
		excess := c.size(r) - c.opts.MaxResultBytes
		if excess <= 0 {
			c.reviews.add(storedResult{id: r.ID, text: text, mimeType: jsonType}, c.opts.MaxReviews)
			return r, nil
		}
		if !r.Changes.shrink(excess) {
			return nil, c.checkSize(r)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
}

func (w *workspace) query(in reviewInput) (git.Query, error) {
	// A result holds the diff twice: as structured content, and embedded.
	q := git.Query{MaxTextBytes: w.opts.MaxResultBytes / 2}
	if strings.HasPrefix(in.Base, "-") {
		return q, resources.Invalidf(`base must name a branch, tag or commit, and cannot start with "-"`)
	}
	if in.PR && len(in.Files) == 0 {
		q.Base = cmp.Or(in.Base, "main")
	}
	size := 0
	for i, file := range in.Files {
		name, err := w.inside(fmt.Sprintf("files[%d]", i), file)
		if err != nil {
			return q, err
		}
		size += len(name) + len(`"" `)
		if size > maxFilesBytes {
			return q, resources.Invalidf("files is longer than the limit of %d bytes; name folders instead", maxFilesBytes)
		}
		q.Files = append(q.Files, name)
	}
	return q, nil
}

func (w *workspace) reviewContext(ctx context.Context) (reviewContext, error) {
	rc := reviewContext{RelatedResources: []airconfig.Resource{}, Standards: map[string]string{}}
	cfg, err := w.publicConfig()
	if err == nil {
		rc.RelatedResources = cfg.All()
		rc.Project = &projectBrief{cfg.Name, cfg.Mode, len(rc.RelatedResources)}
	} else if !errors.Is(err, errNoConfig) {
		return rc, err
	}
	if rc.RecentTasks, err = w.newestTasks(ctx, contextTasks); err != nil {
		return rc, err
	}
	names, err := w.markdownIn(contextDir)
	if err != nil {
		return rc, err
	}
	room := w.opts.MaxResultBytes / 2 // The rest is for the changes.
	for _, name := range names {
		file := contextDir + "/" + name
		text, err := w.readText(file)
		if ctx.Err() != nil {
			return rc, ctx.Err()
		}
		cost := twiceEncoded(text)
		switch {
		case err != nil:
			rc.SkippedStandards = append(rc.SkippedStandards, err.Error())
		case cost > room:
			rc.SkippedStandards = append(rc.SkippedStandards, file+": too large for the result")
		default:
			room -= cost
			rc.Standards[strings.TrimSuffix(name, ".md")] = w.redactor.Text(text)
		}
	}
	return rc, nil
}

func (c *changes) summary() string {
	s := fmt.Sprintf("Review of %d changed files (+%d -%d)", c.FilesChanged, c.Insertions, c.Deletions)
	if c.FilesChanged == 1 {
		s = strings.Replace(s, "files", "file", 1)
	}
	if c.DiffTruncated {
		s += "; the diff was cut to fit, so ask for fewer files to see the rest"
	}
	return s
}

// shrink drops about excess bytes of the result, from the end of the diff or,
// once that is gone, of the file list. It reports whether anything was left to drop.
func (c *changes) shrink(excess int) bool {
	share := func(length, cost int) int { return max(0, int(float64(length)*(0.99-float64(excess)/float64(cost)))) }
	switch {
	case c.Diff != "":
		keep := share(len(c.Diff), twiceEncoded(c.Diff))
		c.Diff, c.DiffTruncated = c.Diff[:strings.LastIndexByte(c.Diff[:keep], '\n')+1], true
	case len(c.Files) > 0:
		c.Files, c.FilesTruncated = c.Files[:share(len(c.Files), twiceEncoded(c.Files))], true
	default:
		return false
	}
	return true
}

// twiceEncoded is what a part of a review adds to the size of its result.
func twiceEncoded[T any](part T) int { return wireSize(part) + wireSize(encode(part)) }
