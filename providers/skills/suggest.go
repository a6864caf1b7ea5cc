package skills

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/internal/editdist"
	"github.com/mcpres/mcpres/resources"
)

const (
	maxTypos       = 2
	maxSuggestions = 20
)

// suggest finds the files that a missing path may have meant: first those that
// are a slip of typing away, and then those with the right name in another folder.
func (l *Library) suggest(ctx context.Context, req *resources.Request) ([]resources.Vars, error) {
	c, err := l.scan(ctx, "")
	if err != nil {
		return nil, err
	}
	defer c.close()

	asked := strings.ToLower(req.Var(pathVar))
	askedSkill := path.Base(strings.TrimSuffix(asked, "/"+strings.ToLower(skillFile)))
	var mistyped, misplaced []resources.Vars
	for _, s := range c.skills {
		for _, f := range s.files {
			candidate := strings.ToLower(f.path)
			isTypo := editdist.Distance(asked, candidate, maxTypos) <= maxTypos
			isThisSkill := f == s.main && s.front.name == askedSkill
			isInThisSkill := isUnder(s.path, asked) && path.Base(candidate) == path.Base(asked)
			if !isTypo && !isThisSkill && !isInThisSkill {
				continue
			}
			if len(mistyped)+len(misplaced) == maxSuggestions || !callerOf(req).maySee(ctx, s) {
				break
			}
			if isTypo {
				mistyped = append(mistyped, resources.Vars{pathVar: f.path})
			} else {
				misplaced = append(misplaced, resources.Vars{pathVar: f.path})
			}
		}
	}
	return slices.Concat(mistyped, misplaced), nil
}
