package files

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpres/mcpres/resources"
)

// maxAlternatives bounds the work of one match, which tries each way of
// choosing among braces.
const maxAlternatives = 256

// A glob chooses paths, which are relative to the folder that is searched. It
// matches a name in any Unicode form.
type glob struct {
	pattern     string
	foldersOnly bool
	elems       []string // of pattern; nil if braces or a class hold a slash
}

func parseGlob(text string) (*glob, error) {
	g := &glob{}
	g.pattern, g.foldersOnly = strings.CutSuffix(norm.NFC.String(strings.TrimPrefix(text, "./")), "/")
	g.elems = strings.Split(g.pattern, "/")
	fault := ""
	switch {
	case g.pattern == "":
		fault = "is empty"
	case !doublestar.ValidatePattern(g.pattern):
		fault = "has an unmatched [, { or \\"
	case slices.ContainsFunc(g.elems, func(elem string) bool { return elem == "" || elem == "." || elem == ".." }):
		fault = "must be a plain path from this folder"
	case strings.HasPrefix(g.pattern, "!"):
		fault = "cannot exclude with ! (write \\! for a name that starts with one)"
	case alternatives(g.pattern) > maxAlternatives:
		fault = "has too many alternatives"
	}
	if fault != "" {
		return nil, resources.Invalidf("glob %.100q %s; an example is ?glob=**/*.go", text, fault)
	}
	if slices.ContainsFunc(g.elems, func(elem string) bool { return !doublestar.ValidatePattern(elem) }) {
		g.elems = nil
	}
	return g, nil
}

// alternatives returns at least the number of patterns that the braces in
// pattern stand for, or a number over the limit.
func alternatives(pattern string) int {
	total := 1
	for _, afterBrace := range strings.Split(pattern, "{")[1:] {
		total = min(total*(strings.Count(afterBrace, ",")+1), maxAlternatives+1)
	}
	return total
}

func (g *glob) matches(rel string, isDir bool) bool {
	return (isDir || !g.foldersOnly) && doublestar.MatchUnvalidated(g.pattern, norm.NFC.String(rel))
}

// reaches reports whether a path inside the folder rel could match. For
// src/*/*.go that is so for src and src/a, but not for docs or src/a/b.
func (g *glob) reaches(rel string) bool {
	if g.elems == nil {
		return true
	}
	elems := g.elems
	for name := range strings.SplitSeq(norm.NFC.String(rel), "/") {
		// A class such as [^a] can match a slash.
		if strings.Contains(elems[0], "**") || strings.Contains(elems[0], "[") {
			return true
		}
		if len(elems) == 1 || !doublestar.MatchUnvalidated(elems[0], name) {
			return false
		}
		elems = elems[1:]
	}
	return true
}

// note explains an empty result to a reader who expected *.go to look deeper.
func (g *glob) note() string {
	if g == nil || strings.Contains(g.pattern, "/") || strings.Contains(g.pattern, "**") {
		return ""
	}
	return "This glob looks only directly in the folder. For any depth, start it with **/"
}
