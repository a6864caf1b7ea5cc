package air

import (
	"context"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// A resultStore keeps the newest results of tools, each within the result limit.
type resultStore struct {
	dropped     resources.Notifier // A result changes only by going away.
	listChanged resources.Notifier

	mu      sync.Mutex
	results []storedResult // newest first; replaced, never modified
}

type storedResult struct{ id, text, mimeType string }

func (s *resultStore) add(result storedResult, limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	keep := min(len(s.results), limit-1)
	for _, old := range s.results[keep:] {
		s.dropped.Notify(resources.Vars{"id": old.id})
	}
	s.results = append([]storedResult{result}, s.results[:keep]...)
	s.listChanged.Notify(nil)
}

func (s *resultStore) all() []storedResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.results
}

// read returns the result that req names, or else the error missing.
func (s *resultStore) read(ctx context.Context, req *resources.Request, missing error) (*mcp.ReadResourceResult, error) {
	all := s.all()
	i := slices.IndexFunc(all, func(r storedResult) bool { return r.id == req.Var("id") })
	if i < 0 {
		return nil, missing
	}
	if err := resources.Reserve(ctx, int64(len(all[i].text))); err != nil {
		return nil, err
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: all[i].text, MIMEType: all[i].mimeType}}}, nil
}

func (s *resultStore) listReviews(_ context.Context, _ *resources.Request, yield func(resources.Instance) bool) error {
	for _, r := range s.all() {
		if !yield(resources.Instance{Vars: resources.Vars{"id": r.id}, Name: "Review " + r.id, Size: int64(len(r.text))}) {
			break
		}
	}
	return nil
}
