package files

import (
	"strconv"

	"github.com/mcpres/mcpres/providers/files/internal/grep"
	"github.com/mcpres/mcpres/resources"
)

const (
	defaultLimit = 100
	maxLimit     = 10_000
)

// A query is what the query keys of a request ask for.
type query struct {
	glob  *glob         // nil for no filter
	grep  *grep.Pattern // nil unless it is a search of contents
	paged bool          // false for a plain read or a whole listing
	page  resources.Page
}

func parseQuery(req *resources.Request, isDir bool) (q query, err error) {
	has := func(key string) bool { return req.Values(key) != nil }
	q.paged = has("glob") || has("grep") || has("limit") || has("cursor")
	switch {
	case has("icase") && !has("grep"):
		return q, resources.Invalidf("icase goes with grep, as in ?grep=todo&icase=true")
	case !q.paged:
		return q, nil
	case !isDir && has("glob"):
		return q, resources.Invalidf("glob is for a folder, and this is a file")
	case !isDir && !has("grep"):
		return q, resources.Invalidf("limit and cursor are for a folder or a grep, and this is a file")
	}
	if has("glob") {
		q.glob, err = parseGlob(req.Var("glob"))
		if err != nil {
			return q, err
		}
	}
	if has("grep") {
		q.grep, err = parseGrep(req)
		if err != nil {
			return q, err
		}
	}
	q.page, err = req.Page(defaultLimit, maxLimit)
	q.page.Limit = min(q.page.Limit, pageBytes(req)/minItemBytes+1) // more would not fit
	return q, err
}

func parseGrep(req *resources.Request) (*grep.Pattern, error) {
	const example = `grep takes a regular expression in RE2 syntax, as in ?grep=func%20New\w*`
	ignoreCase, err := strconv.ParseBool(req.Var("icase"))
	if err != nil && req.Values("icase") != nil {
		return nil, resources.Invalidf("icase is %.40q, and must be true or false", req.Var("icase"))
	}
	if req.Var("grep") == "" {
		return nil, resources.Invalidf("grep is empty (write # as %%23 and & as %%26); %s", example)
	}
	pattern, err := grep.Compile(req.Var("grep"), ignoreCase)
	if err != nil {
		return nil, resources.Invalidf("%.300s; %s", err, example)
	}
	return pattern, nil
}
