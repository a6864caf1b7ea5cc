package remote

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// These bound the memory that an upstream with endless lists can take.
const (
	maxResources = 100_000
	maxTemplates = 5_000
)

// lists is what the upstream lists.
type lists struct {
	resources []*mcp.Resource
	templates []*mcp.ResourceTemplate
	cut       bool // it has more than the limits allow
}

func (s *session) fetchLists(timeout time.Duration) (lists, error) {
	if s.offers.Resources == nil {
		return lists{}, nil
	}
	ctx, cancel := withTimeout(context.Background(), timeout)
	defer cancel()
	return call(ctx, s, func(ctx context.Context) (lists, error) {
		resources, resourcesCut, err := collect(s.Resources(ctx, nil), maxResources)
		if err != nil {
			return lists{}, fmt.Errorf("listing the upstream server's resources: %w", err)
		}
		templates, templatesCut, err := collect(s.ResourceTemplates(ctx, nil), maxTemplates)
		if err != nil {
			return lists{}, fmt.Errorf("listing the upstream server's templates: %w", err)
		}
		return lists{resources, templates, resourcesCut || templatesCut}, nil
	})
}

// collect returns the first entries of a list. Many servers lack one of the two
// list methods, which counts as an empty list.
func collect[T any](entries iter.Seq2[*T, error], limit int) (all []*T, cut bool, err error) {
	for entry, err := range entries {
		switch refusal := upstreamError(err); {
		case refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound:
			return nil, false, nil
		case err != nil:
			return nil, false, err
		case len(all) == limit:
			return all, true, nil
		case entry != nil:
			all = append(all, entry)
		}
	}
	return all, false, nil
}
