package skills

import (
	"context"
	"path"

	"github.com/mcpres/mcpres/internal/near"
	"github.com/mcpres/mcpres/resources"
)

const maxSuggestions = 20

// suggest finds the files that a missing path may have meant: those with a near
// path, in the skills that it may have meant.
func (l *Library) suggest(ctx context.Context, req *resources.Request) ([]resources.Vars, error) {
	c, err := l.scan(ctx, "")
	if err != nil {
		return nil, err
	}
	defer c.close()

	asked := req.Var(pathVar)
	candidates := func(yield func(string) bool) {
		for _, s := range c.skills {
			if !isMeant(s, asked) || !callerOf(req).maySee(ctx, s) {
				continue
			}
			for _, f := range s.files {
				if !yield(f.path) {
					return
				}
			}
		}
	}
	names := near.Names(asked, candidates, maxSuggestions)
	if len(names) == 0 { // It may be the name of a skill.
		names = near.Names(path.Join(asked, skillFile), candidates, maxSuggestions)
	}
	var found []resources.Vars
	for _, name := range names {
		found = append(found, resources.Vars{pathVar: name})
	}
	return found, nil
}

// isMeant reports whether asked, or a folder on the way to it, is near to the
// path of s. The name of the file says too little: every skill has a SKILL.md.
func isMeant(s *skill, asked string) bool {
	const maxDepth = 8
	for range maxDepth {
		if _, ok := near.Distance(asked, s.path); ok {
			return true
		}
		asked = path.Dir(asked)
	}
	return false
}
