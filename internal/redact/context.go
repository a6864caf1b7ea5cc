package redact

import (
	"context"
	"slices"
)

type contextKey struct{}

// NewContext returns a context that tells a handler that r masks its result.
func NewContext(ctx context.Context, r *Redactor) context.Context {
	if outer := FromContext(ctx); outer != nil {
		r = r.within(outer)
	}
	return context.WithValue(ctx, contextKey{}, r)
}

// FromContext returns the Redactor that masks the result of the read in ctx, or
// nil. A handler that searches or cuts text calls [Redactor.File] on the whole
// text first, so that it cannot show what a plain read hides.
func FromContext(ctx context.Context) *Redactor {
	r, _ := ctx.Value(contextKey{}).(*Redactor)
	return r
}

// within returns a Redactor that masks all that r or outer does.
func (r *Redactor) within(outer *Redactor) *Redactor {
	both := &Redactor{secretKeys: slices.Concat(r.secretKeys, outer.secretKeys)}
	for _, key := range r.harmlessKeys {
		if slices.Contains(outer.harmlessKeys, key) {
			both.harmlessKeys = append(both.harmlessKeys, key)
		}
	}
	return both
}
