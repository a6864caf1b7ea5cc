package templates

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/providers/internal/allowed"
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
		Description: "The errors and warnings of all templates, in pages, and a count of the files that were not checked. severity is the least to show (error, warning or info), " +
			"code is one code, and path is a folder or a glob.",
		MIMEType: "application/json",
		Complete: func(ctx context.Context, req *resources.Request, name, prefix string) ([]string, error) {
			return completeQuery(withAllowed(ctx, req, diagnosticsName), src, name, prefix)
		},
	}
	if w, ok := src.(Watcher); ok {
		route.Watch = func(ctx context.Context, req *resources.Request, changed func()) error {
			matches, err := pathMatcher(queryOf(req).Paths)
			if err != nil {
				return err
			}
			return w.Watch(ctx, Topic{Kind: CheckTopic, Keep: matches}, changed)
		}
	}
	return typed(route, func(ctx context.Context, req *resources.Request, _ struct{}) (Report, error) {
		page, err := req.Page(defaultLimit, maxLimit)
		if err != nil {
			return Report{}, err
		}
		report, err := Check(withAllowed(ctx, req, diagnosticsName), src, queryOf(req))
		if err != nil {
			return Report{}, err
		}
		rest, err := after(report.Diagnostics, page.After)
		if err != nil {
			return Report{}, err
		}
		report.Diagnostics = []FileDiagnostic{}
		report.Diagnostics, report.Next, err = resources.Fill(page.Beside(report), rest)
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

// after yields the findings that follow a page's key, each with its own.
func after(all []FileDiagnostic, key string) (iter.Seq2[string, FileDiagnostic], error) {
	last, start := position{}, 0
	if key != "" {
		var ok bool
		if last, ok = parsePosition(key); !ok {
			return nil, resources.Invalidf("the cursor is not valid; start again without one")
		}
		start = last.next(all)
	}
	return func(yield func(string, FileDiagnostic) bool) {
		for _, d := range all[start:] {
			if last.compare(d) != 0 {
				last = position{path: d.Path, offset: d.Span.Start}
			}
			last.count++
			if !yield(last.String(), d) {
				return
			}
		}
	}, nil
}

// A position is a place in a project's findings. It is not an index, so that a
// client that mends the findings of one page misses none of the next.
type position struct {
	path   string
	offset int
	count  int // of the findings at that offset, up to this one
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
			if (len(values) == 0 || values[len(values)-1] != value) && allowed.Path(ctx, path) {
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
