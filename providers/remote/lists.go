package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// These bound the memory that an upstream with endless lists can take.
const (
	maxResources = 100_000
	maxTemplates = 5_000
	maxListBytes = 64 << 20

	// maxEntryBytes keeps one entry from filling a page, and hiding those after it.
	maxEntryBytes = 8 << 10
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
		resources, resourcesCut, err := collect(maxResources, resourceFields, func(cursor string) ([]*mcp.Resource, string, error) {
			page, err := s.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.Resources, page.NextCursor, nil
		})
		if err != nil {
			return lists{}, fmt.Errorf("listing the upstream server's resources: %w", masked{err})
		}
		templates, templatesCut, err := collect(maxTemplates, templateFields, func(cursor string) ([]*mcp.ResourceTemplate, string, error) {
			page, err := s.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return page.ResourceTemplates, page.NextCursor, nil
		})
		if err != nil {
			return lists{}, fmt.Errorf("listing the upstream server's templates: %w", masked{err})
		}
		return lists{resources, templates, resourcesCut || templatesCut}, nil
	})
}

// fields are those of an entry of either list that may be long.
type fields struct {
	uri                      string
	name, title, description *string
	icons                    *[]mcp.Icon
	meta                     *mcp.Meta
}

func resourceFields(r *mcp.Resource) fields {
	return fields{r.URI, &r.Name, &r.Title, &r.Description, &r.Icons, &r.Meta}
}

func templateFields(t *mcp.ResourceTemplate) fields {
	return fields{t.URITemplate, &t.Name, &t.Title, &t.Description, &t.Icons, &t.Meta}
}

// shorten makes an oversized entry small, and has it say so.
func (f fields) shorten() {
	*f.name, *f.title = clip(*f.name, 200), clip(*f.title, 200)
	*f.description = clip(*f.description, 1000) + " (This entry was too long, and is shortened.)"
	wasCut := (*f.meta)[metaCut] == true
	*f.icons, *f.meta = nil, nil
	if wasCut {
		*f.meta = mcp.Meta{metaCut: true}
	}
}

// collect returns the entries of a list, each once, and whether it left any out.
//
// The protocol says that the empty cursor leads on like any other, but many
// servers end a list with it. Asked for it, those refuse or start again.
func collect[T any](limit int, fieldsOf func(*T) fields, fetch func(cursor string) ([]*T, string, error)) (all []*T, cut bool, err error) {
	seen, followed, room := map[string]bool{}, map[string]bool{}, maxListBytes
	for cursor := ""; ; {
		page, next, err := fetch(cursor)
		switch refusal := upstreamError(err); {
		case refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound: // many servers lack one list
			return nil, false, nil
		case refusal != nil && cursor == emptyCursor:
			return all, cut, nil
		case err != nil:
			return nil, false, err
		}
		before := len(all)
		for _, entry := range page {
			if entry == nil || seen[fieldsOf(entry).uri] {
				continue
			}
			data, _ := json.Marshal(entry) // it was decoded from JSON
			if len(data) > maxEntryBytes {
				fieldsOf(entry).shorten()
				data, _ = json.Marshal(entry)
			}
			if len(data) > maxEntryBytes {
				cut = true
				continue
			}
			const perValue = 32 // about what a decoded value takes besides its text
			room -= len(data) + perValue*(bytes.Count(data, []byte(","))+bytes.Count(data, []byte("{")))
			if room < 0 || len(all) == limit {
				return all, true, nil
			}
			seen[fieldsOf(entry).uri] = true
			all = append(all, entry)
		}
		if next == "" || followed[next] && len(all) == before {
			return all, cut, nil
		}
		if room -= len(next); room < 0 {
			return all, true, nil
		}
		cursor, followed[next] = next, true
	}
}

// emptyCursorParams asks for the page at the cursor "", which the SDK's params omit.
type emptyCursorParams struct {
	mcp.ListResourcesParams
	Cursor string `json:"cursor"`
}

func sendEmptyCursor(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		var cursor string
		switch params := req.GetParams().(type) {
		case *mcp.ListResourcesParams:
			cursor = params.Cursor
		case *mcp.ListResourceTemplatesParams:
			cursor = params.Cursor
		}
		if cursor == emptyCursor {
			params := &emptyCursorParams{}
			params.Meta = req.GetParams().GetMeta()
			req = &mcp.ClientRequest[*emptyCursorParams]{Session: req.GetSession().(*mcp.ClientSession), Params: params}
		}
		return next(ctx, method, req)
	}
}
