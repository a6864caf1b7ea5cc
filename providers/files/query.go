package files

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/providers/files/internal/grep"
	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/resources"
)

const (
	defaultLimit = 100
	maxLimit     = 10_000
	maxContext   = 20

	// An entry or a match takes at least minItemBytes as JSON, and about
	// itemBytes in memory with its JSON.
	minItemBytes = 16
	itemBytes    = 600
)

// A query is what the query keys of a request ask for.
type query struct {
	glob    *glob         // nil for no filter
	grep    *grep.Pattern // nil unless it is a search of contents
	context int           // how many lines to show on each side of a match
	count   bool          // Only the number of matches in each file is wanted.
	paged   bool          // false for a plain read or a whole listing
	page    resources.Page
}

func parseQuery(req *resources.Request, isDir bool) (q query, err error) {
	has := func(key string) bool { return req.Values(key) != nil }
	q.paged = has("glob") || has("grep") || has("limit") || has("cursor")
	switch {
	case !has("grep") && (has("icase") || has("context") || has("count")):
		return q, resources.Invalidf("icase, context and count go with grep, as in ?grep=todo&icase=true&context=2")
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
		if err := q.parseGrep(req); err != nil {
			return q, err
		}
	}
	q.page, err = req.Page(defaultLimit, maxLimit)
	// More would not fit, or would take too much memory.
	q.page.Limit = min(q.page.Limit, cmp.Or(req.Budget(), req.MaxResultBytes())/minItemBytes+1, maxLimit/q.linesPerMatch())
	return q, err
}

func (q *query) parseGrep(req *resources.Request) error {
	const example = `grep takes a regular expression in RE2 syntax, as in ?grep=func%20New\w*`
	ignoreCase, err := boolVar(req, "icase")
	if err != nil {
		return err
	}
	if q.count, err = boolVar(req, "count"); err != nil {
		return err
	}
	if req.Values("context") != nil {
		q.context, err = strconv.Atoi(req.Var("context"))
		if err != nil || q.context < 0 || q.context > maxContext {
			return resources.Invalidf("context is %.40q, and must be a number of lines from 0 to %d", req.Var("context"), maxContext)
		}
	}
	switch {
	case q.count && q.context > 0:
		return resources.Invalidf("count shows no lines, so it takes no context")
	case req.Var("grep") == "":
		return resources.Invalidf("grep is empty (write # as %%23 and & as %%26); %s", example)
	}
	if q.grep, err = grep.Compile(req.Var("grep"), ignoreCase); err != nil {
		return resources.Invalidf("%.300s; %s", err, example)
	}
	return nil
}

func boolVar(req *resources.Request, key string) (bool, error) {
	value, err := strconv.ParseBool(req.Var(key))
	if err != nil && req.Values(key) != nil {
		return false, resources.Invalidf("%s is %.40q, and must be true or false", key, req.Var(key))
	}
	return value, nil
}

func (q query) linesPerMatch() int { return 1 + 2*q.context }

// wants reports whether a search of dir wants the named entry, and whether it
// must look inside it. A grep wants only files.
func (q query) wants(dir *confine.Dir, name string, isDir bool) (itself, inside bool) {
	rel := strings.TrimPrefix(strings.TrimPrefix(name, dir.Path()), "/")
	itself = (q.grep == nil || !isDir) && (q.glob == nil || q.glob.matches(rel, isDir))
	return itself, isDir && (q.glob == nil || q.glob.reaches(rel))
}
