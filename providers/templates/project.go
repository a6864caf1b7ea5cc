package templates

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

const (
	defaultLimit = 100
	maxLimit     = 10_000
)

func projectRoute(src Checker) resources.Route {
	route := resources.Route{
		Pattern: "project/diagnostics{?severity,code,path,limit,cursor}",
		Name:    "Project Diagnostics",
		Description: "The errors and warnings of all templates, in pages. severity is the least to show (error, warning or info), " +
			"code is one code, and path is a folder or a glob.",
		MIMEType: "application/json",
		Complete: func(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
			return completeQuery(withAllowed(ctx, req, diagnosticsName), src, name, prefix)
		},
	}
	if w, ok := src.(ProjectWatcher); ok {
		route.Watch = func(ctx context.Context, req *resources.Request, changed func()) error {
			matches, err := pathMatcher(queryOf(req).Paths)
			if err != nil {
				return err
			}
			return w.WatchCheck(ctx, matches, changed)
		}
	}
	return resources.Typed(route, func(ctx context.Context, req *resources.Request, _ struct{}) (Report, error) {
		page, err := req.Page(defaultLimit, maxLimit)
		if err != nil {
			return Report{}, err
		}
		report, err := Check(withAllowed(ctx, req, diagnosticsName), src, queryOf(req))
		if err != nil {
			return Report{}, err
		}
		// A result is escaped once more when it is sent, so it gets half of the limit.
		report, err = cutPage(report, page, min(cmp.Or(req.Budget(), math.MaxInt), req.MaxResultBytes()/2))
		return report, cmp.Or(err, resources.Reserve(ctx, usualDiagnosticBytes*int64(len(report.Diagnostics))))
	})
}

func queryOf(req *resources.Request) Query {
	query := Query{Severity: Severity(req.Var("severity")), Code: req.Var("code")}
	if path := req.Var("path"); path != "" {
		query.Paths = []string{path}
	}
	return query
}

// cutPage cuts a report to one page, whose JSON is at most room bytes long. A
// page has at least one diagnostic, so that paging always ends.
func cutPage(report Report, page resources.Page, room int) (Report, error) {
	all := report.Diagnostics
	start := 0
	if page.After != "" {
		after, ok := parsePosition(page.After)
		if !ok {
			return Report{}, resources.Invalidf("the cursor is not valid; start again without one")
		}
		start = after.next(all)
	}
	report.Diagnostics = []FileDiagnostic{}
	room -= jsonSize(report)
	end := start
	for ; end < len(all) && end-start < page.Limit; end++ {
		room -= jsonSize(all[end]) + len(",")
		if room < 0 && end > start {
			break
		}
	}
	// The URI of the next page needs room too.
	for end < len(all) {
		next, err := page.Next(positionOf(all, end-1).String())
		if err != nil {
			return Report{}, err
		}
		report.Next, report.Diagnostics = next, all[start:end]
		if end == start+1 || jsonSize(next)+len(`,"next":`) <= room {
			return report, nil
		}
		end--
		room += jsonSize(all[end]) + len(",")
	}
	report.Diagnostics = all[start:end]
	return report, nil
}

func jsonSize(value any) int {
	data, _ := json.Marshal(value) // the types of a report cannot fail
	return len(data)
}

// A position is a place in a project's findings. It is not an index, so that a
// client that mends the findings of one page misses none of the next.
type position struct {
	path   string
	offset int
	count  int // of the findings at that offset, up to this one
}

func positionOf(all []FileDiagnostic, i int) position {
	p := position{path: all[i].Path, offset: all[i].Span.Start}
	for ; i >= 0 && p.compare(all[i]) == 0; i-- {
		p.count++
	}
	return p
}

func (p position) compare(d FileDiagnostic) int {
	return cmp.Or(strings.Compare(d.Path, p.path), cmp.Compare(d.Span.Start, p.offset))
}

// next returns the index of the first finding after p.
func (p position) next(all []FileDiagnostic) int {
	i, _ := slices.BinarySearchFunc(all, p, func(d FileDiagnostic, p position) int { return p.compare(d) })
	for n := 0; n < p.count && i < len(all) && p.compare(all[i]) == 0; n++ {
		i++
	}
	return i
}

func (p position) String() string { return fmt.Sprintf("%d %d %s", p.offset, p.count, p.path) }

func parsePosition(key string) (position, bool) {
	offset, rest, _ := strings.Cut(key, " ")
	count, path, _ := strings.Cut(rest, " ")
	o, offsetErr := strconv.Atoi(offset)
	c, countErr := strconv.Atoi(count)
	return position{path, o, c}, offsetErr == nil && countErr == nil
}

func completeQuery(ctx context.Context, src Checker, name, prefix string) (values []string, err error) {
	switch name {
	case "severity":
		values = []string{string(Error), string(Warning), string(Info)}
	case "code":
		values = slices.Clone(src.Codes())
	case "path":
		err = src.Checked(ctx, prefix, func(path string) bool {
			// Complete by one element, as a shell does.
			value := path
			if slash := strings.IndexByte(path[len(prefix):], '/'); slash >= 0 {
				value = path[:len(prefix)+slash+1]
			}
			if (len(values) == 0 || values[len(values)-1] != value) && Allowed(ctx, path) {
				values = append(values, value)
			}
			return len(values) < maxCompletions
		})
		if err == nil && len(values) == maxCompletions {
			err = resources.ErrMore
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return !strings.HasPrefix(value, prefix) }), err
}
