package view

import (
	"context"
	"regexp"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/mcpres/mcpres/resources"
)

const maxSelectorBytes = 1000

// A path is a selector that has been parsed, and found cheap enough.
type path struct {
	segments  []*spec.Segment
	hasFilter bool
	rescans   bool // its filter searches the whole document for each value that it judges
}

func parseSelector(ctx context.Context, selector string) (path, error) {
	if len(selector) > maxSelectorBytes {
		return path{}, resources.Invalidf("select is over %d bytes long: %s", maxSelectorBytes, selectExample)
	}
	parsed, err := jsonpath.Parse(selector)
	if err != nil {
		return path{}, resources.Invalidf("select=%s is not valid (%v): %s", selector, err, selectExample)
	}
	shape := strings.Join(strings.Fields(blankStrings(selector)), "")
	if reason := whyTooCostly(shape); reason != "" {
		return path{}, resources.Invalidf("select=%s could take too long, because %s: %s", selector, reason, selectExample)
	}
	hasFilter := strings.Contains(shape, "?")
	if hasFilter {
		parsed, err = jsonpath.NewParser(jsonpath.WithRegistry(newFunctions(ctx))).Parse(orderingAsCalls(selector))
		if err != nil {
			return path{}, err
		}
	}
	return path{parsed.Query().Segments(), hasFilter, wideRootQuery.MatchString(shape[1:])}, nil
}

// blankStrings returns the selector with its strings emptied of all that could
// be taken for syntax: $['a.b'] becomes $['___'].
func blankStrings(selector string) string {
	shape := []byte(selector)
	for i := 0; i < len(shape); i++ {
		if shape[i] == '\'' || shape[i] == '"' {
			end := closingQuote(selector, i)
			copy(shape[i+1:], strings.Repeat("_", end-i-1))
			i = end
		}
	}
	return string(shape)
}

// wideRootQuery finds a path from the root that can match many values: after
// any names and indexes, it has a wildcard, a descent, a slice, a union or a filter.
var wideRootQuery = regexp.MustCompile(`\$(\.[^.*\[\](),=!<>&|]+|\[[^\[\]*:,?]+\])*(\.[.*]|\[[^\[\]*:,?]*[*:,?])`)

// whyTooCostly says what in a selector could make its cost explode, or returns
// "". A search counts its own work, but cannot see inside a filter. So a filter
// must cost no more than a few passes over the document.
func whyTooCostly(shape string) string {
	if strings.Count(shape, "..") > 1 {
		return "it has more than one descendant search (..)"
	}
	if wideRootQuery.MatchString(shape[1:]) && strings.Count(shape, "?") > 1 {
		return "it has several filters, and a path from $ inside a filter that matches many values"
	}

	// Each union inside a filter, such as [*,*], can double the work.
	const maxCommas = 4
	var open []byte // the brackets that are open, with "?" for one that holds a filter
	commas := 0
	for i := range len(shape) {
		switch c := shape[i]; c {
		case '[', '(':
			open = append(open, c)
		case ']', ')':
			open = open[:len(open)-1]
		case '?':
			open[len(open)-1] = c
		case ',':
			last := len(open) - 1
			if open[last] != '(' && strings.Contains(string(open[:last]), "?") {
				commas++
			}
		}
	}
	if commas > maxCommas {
		return "its filters have too many unions"
	}
	return ""
}
