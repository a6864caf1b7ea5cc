// Package dialect describes the applications that use Jinja, as data: how to
// recognize their templates, and what they add to the language.
//
// The descriptions are in applications.go, and those of other template
// languages in foreign.go. The filters, tests and functions are in the folder
// names, one file for each application.
package dialect

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// A Dialect is Jinja as one application uses it, or another template language.
type Dialect struct {
	Name string

	// NotJinja is set for files that are not held to Jinja. It says what they are.
	NotJinja string

	// Markers give the dialect to files by their folder. Signs give it to a
	// file that no marker claims.
	Markers []Marker
	Signs   []Sign

	Endings []string // of its templates, besides the default ones
	Tasks   []string // globs of YAML files that are lists of tasks; see package playbook
	Shebang bool     // a first line such as "#!py" names the file's language

	Syntax   lexer.Syntax
	Variants []Variant
	Tags     map[string]string // see parser.Options

	// LoadingTags are the Tags whose first argument names a template.
	LoadingTags []string

	Loader Loader
	Macros *GlobalMacros // nil if macros must be imported

	// Plugins are globs of the Python files that can register names.
	Plugins []string

	// Collections says that a filter or test may have a dotted name, and then
	// come from a collection of plugins that is installed elsewhere.
	Collections bool

	// Answers names the only variable that a template is given. Its attributes
	// are the keys of the marker, which is a cookiecutter.json. Such a template
	// writes a whole project, so the markers inside it do not count.
	Answers string

	// UsedOutside says what can use a template without a trace in the project.
	UsedOutside string

	Variables []string // what every template is given
	Blocks    []string // those of the application's own templates

	// Entries are the documented names of a host's dialect. Those of the others
	// come from the folder names.
	Entries []Entry
}

// A Marker is a file or folder that shows a dialect to be in use in the folder
// that holds it. Its globs are relative to that folder.
type Marker struct {
	Name     string   // a path, or "*" and an ending
	Contains []string // if set, the file must hold one of these
	Claims   []string // the files that get the dialect
	Serves   []string // those of them that are templates whatever their ending
	IsRoot   bool     // the loader starts in the folder
}

// A Sign is something about a file that shows its dialect. All the fields that
// are set must match.
type Sign struct {
	Files    []string // globs of its path
	Contains []string // it holds one of these
	Pattern  func() *regexp.Regexp
}

// A Variant is a syntax that the application uses for some files.
type Variant struct {
	Sign   Sign
	Syntax lexer.Syntax
}

// A Loader says how the application finds a template by its name.
type Loader struct {
	Roots []string // the names of the folders in which it starts

	// RootsOnly says that it does not look beside the file that names a template.
	// With DotRelative it does, for a name that starts with "./" or "../".
	RootsOnly, DotRelative bool

	// Outside are the templates that the application and its usual extensions
	// supply. With Open, others may come from outside the project as well.
	Outside []string
	Open    bool
}

// GlobalMacros describes projects in which every macro can be called anywhere.
type GlobalMacros struct {
	ProjectFile string   // marks a project, and has its name
	Packages    []string // the folders in a project that hold installed projects
	Ending      string   // of the files that can define macros
	Namespace   string   // of the application's own macros

	// Tags define macros too. {% test a %} defines test_a, and
	// {% materialization a, adapter='b' %} defines materialization_a_b.
	Tags []string
}

// An Entry is a filter, test or function of a dialect.
type Entry struct {
	Kind builtins.Kind
	builtins.Doc
	Undocumented bool // it is known to the linter only
}

// MayBeServed reports whether a path can match the Serves of any marker.
func MayBeServed(path string) bool {
	return ContainsAny(path, []string{"templates/", "cookiecutter", "_gen_project"})
}

// MatchAny reports whether path matches one of the globs.
func MatchAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if glob == "**" {
			return true
		}
		// Most globs end in plain text, which is much quicker to compare.
		tail := glob[strings.LastIndexAny(glob, "*}]?/")+1:]
		return strings.HasSuffix(path, tail) && doublestar.MatchUnvalidated(glob, path)
	})
}

// ContainsAny reports whether text holds one of the parts.
func ContainsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Matches reports whether a file shows the sign.
func (s Sign) Matches(path, text string) bool {
	return (s.Files == nil || MatchAny(s.Files, path)) &&
		(s.Contains == nil || ContainsAny(text, s.Contains)) &&
		(s.Pattern == nil || s.Pattern().MatchString(text))
}

// BySign returns the first of the dialects that a file shows a sign of, or nil.
func BySign(dialects []*Dialect, path, text string) *Dialect {
	for _, d := range dialects {
		if slices.ContainsFunc(d.Signs, func(s Sign) bool { return s.Matches(path, text) }) {
			return d
		}
	}
	return nil
}

// SyntaxOf returns the syntax of one of the dialect's templates.
func (d *Dialect) SyntaxOf(path, text string) lexer.Syntax {
	for _, v := range d.Variants {
		if v.Sign.Matches(path, text) {
			return v.Syntax
		}
	}
	return d.Syntax
}

// pattern compiles expr on its first use, so that a program starts quickly.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func words(list string) []string { return strings.Fields(list) }
