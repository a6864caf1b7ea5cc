// Package pysource finds what a Python file gives to Jinja: filters, tests,
// functions, tags, template roots and delimiters. It reads the source as text,
// and never runs it.
//
// It errs towards finding too much, since a name that is wrongly known hides a
// mistake, and one that is wrongly unknown raises a false alarm.
package pysource

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/builtins"
	"github.com/mcpres/mcpres/providers/jinja/internal/lexer"
)

// Facts are what one file gives to Jinja.
type Facts struct {
	UsesJinja bool
	Names     map[builtins.Kind][]string // the functions are the environment's globals
	Context   []string                   // what is passed to a template when it is rendered, or fetched from it
	Tags      []string
	Roots     []string     // the last elements of the folders that a loader starts in
	Syntax    lexer.Syntax // zero if it sets none

	// Partial has the kinds of which it registers names that are not written out.
	Partial []builtins.Kind
}

// A clue is a piece of text after which something is registered.
type clue struct {
	text string
	read func(s *scanner, at int) // at is the offset after the text
}

var clues = []clue{
	{"jinja2", (*scanner).usesJinja},
	{"Jinja2Templates", (*scanner).usesJinja},
	{"simple_filter", decorator(builtins.Filter)},
	{"filters", table(builtins.Filter)},
	{"FILTERS", table(builtins.Filter)},
	{"tests", table(builtins.Test)},
	{"globals", table(builtins.Function)},
	{"template_filter", decorator(builtins.Filter)},
	{"register_filter", decorator(builtins.Filter)},
	{"add_filter", decorator(builtins.Filter)},
	{"jinja_filter", decorator(builtins.Filter)},
	{"template_test", decorator(builtins.Test)},
	{"template_global", decorator(builtins.Function)},
	{"context_processor", (*scanner).contextProcessor},
	{"render", (*scanner).renderCall},
	{"TemplateResponse", (*scanner).renderCall},
	{"context[", (*scanner).contextKey},
	{"ctx[", (*scanner).contextKey},
	{"kwargs[", (*scanner).contextKey},
	{"get_template_attribute", (*scanner).macroNames},
	{"Macro", (*scanner).macroNames},
	{"macro", (*scanner).macroNames},
	{"Container", (*scanner).macroNames},
	{"tags = ", (*scanner).tags},
	{"template_folder", (*scanner).roots},
	{"Loader(", (*scanner).roots},
	{"_start_string", (*scanner).delimiter},
	{"_end_string", (*scanner).delimiter},
	{"line_statement_prefix", (*scanner).delimiter},
	{"line_comment_prefix", (*scanner).delimiter},
}

// Scan returns what a file gives to Jinja, or nil if that is nothing.
func Scan(source string) *Facts {
	s := scanner{src: source, budget: 8*len(source) + maxReach}
	s.readClues()
	if s.Syntax.Check() != nil {
		s.Syntax = lexer.Syntax{}
	}
	if !s.UsesJinja && s.Names == nil && s.Context == nil && s.Tags == nil && s.Roots == nil && s.Partial == nil && s.Syntax == (lexer.Syntax{}) {
		return nil
	}
	facts := s.Facts
	return &facts
}

// clueStarts has a mark for the hash of the first four bytes of each clue, so
// that one pass over a file finds them all.
var clueStarts = func() (starts [1 << 12]bool) {
	for _, c := range clues {
		starts[hash4(c.text)] = true
	}
	return starts
}()

func hash4(s string) uint32 {
	return (uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])) * 2654435761 >> 20
}

func (s *scanner) readClues() {
	for rest := s.src; len(rest) >= 4; rest = rest[1:] {
		if !clueStarts[hash4(rest)] {
			continue
		}
		for _, c := range clues {
			if rest[0] != c.text[0] || !strings.HasPrefix(rest, c.text) {
				continue
			}
			if at := len(s.src) - len(rest) + len(c.text); !s.inComment(at) {
				c.read(s, at)
			}
		}
	}
}

func (s *scanner) usesJinja(at int) {
	line := strings.TrimSpace(s.lineBefore(at))
	s.UsesJinja = s.UsesJinja || strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "from ")
}

// delimiter reads an option such as variable_start_string="[[", in Python or in YAML.
func (s *scanner) delimiter(at int) {
	rest := strings.TrimLeft(s.src[at:min(at+300, len(s.src))], `"' `)
	if !strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, ":") {
		return
	}
	rest = strings.TrimLeft(rest[1:], " ")
	literal := strings.TrimLeft(rest, "rRuU")
	value, _, ok := cutString(literal)
	if !ok {
		return
	}
	// Python keeps a backslash that starts no escape, so '\BLOCK{' is '\\BLOCK{' too.
	if isRaw := strings.ContainsAny(rest[:len(rest)-len(literal)], "rR"); !isRaw {
		value = strings.ReplaceAll(value, `\\`, `\`)
	}
	s.Syntax.Set(wordBefore(s.src, at), strings.Clone(value))
}

func (s *scanner) register(kind builtins.Kind, names ...string) {
	if s.Names == nil && len(names) > 0 {
		s.Names = map[builtins.Kind][]string{}
	}
	for _, name := range names {
		s.Names[kind] = append(s.Names[kind], strings.Clone(name))
	}
}

// table reads the ways in which a mapping of names is filled:
//
//	env.filters["money"] = money
//	env.filters.update(money=money)
//	FILTERS = {"money": money}
//	def filters(self): return {"money": money}
func table(kind builtins.Kind) func(*scanner, int) {
	return func(s *scanner, at int) {
		rest, line := s.src[at:], s.lineBefore(at)
		ofEnvironment := strings.Contains(strings.ToLower(line), "env") || strings.Contains(line, "jinja")
		switch word := wordBefore(s.src, at); {
		case strings.HasPrefix(rest, "["), strings.HasPrefix(rest, ".setdefault("):
			name, _, ok := cutString(strings.TrimPrefix(rest[1:], "setdefault("))
			if ok {
				s.register(kind, name)
			} else if ofEnvironment {
				s.registerUnseen(kind)
			}
		case strings.HasPrefix(rest, ".update("):
			names := keys(s.brackets(at + len(".update")))
			s.register(kind, names...)
			if len(names) == 0 && ofEnvironment {
				s.registerUnseen(kind)
			}
		case strings.HasPrefix(rest, " = {"):
			s.register(kind, keys(s.brackets(at+len(" = ")))...)
		case strings.HasPrefix(rest, "(self") && strings.HasSuffix(line, "def "+word):
			// An Ansible plugin, which may build its mapping anywhere in the file.
			if word == string(kind)+"s" && !slices.Contains(s.plugins, kind) {
				s.plugins = append(s.plugins, kind)
				s.registerPlugin(kind, at)
			}
		}
	}
}

func (s *scanner) registerPlugin(kind builtins.Kind, at int) {
	names := keys(s.function(at))
	if len(names) == 0 {
		names = keys(s.src)
	}
	s.register(kind, names...)
	if len(names) == 0 {
		s.registerUnseen(kind)
	}
}

// registerUnseen notes names that are computed. The file's own functions are
// likely to be among them.
func (s *scanner) registerUnseen(kind builtins.Kind) {
	if slices.Contains(s.Partial, kind) {
		return
	}
	s.Partial = append(s.Partial, kind)
	for at := range s.find("def ") {
		s.register(kind, wordAt(s.src, at))
	}
}

// decorator reads a registration by a decorator or a call:
//
//	@app.template_filter("money")
//	@app.template_filter()
//	def money(value): ...
//	app.add_template_filter(money)
func decorator(kind builtins.Kind) func(*scanner, int) {
	return func(s *scanner, at int) {
		line := strings.TrimSpace(s.lineBefore(at))
		arguments := s.brackets(at)
		switch names := literals(arguments); {
		case strings.HasPrefix(line, "def "):
		case len(names) > 0:
			s.register(kind, names...)
		case strings.HasPrefix(line, "@"):
			if _, def, ok := strings.Cut(s.src[at:min(at+1000, len(s.src))], "def "); ok {
				s.register(kind, wordAt(def, 0))
			}
		case arguments != "":
			function, name, _ := strings.Cut(strings.Trim(arguments, "()"), ",")
			function = strings.TrimSpace(function)
			s.register(kind, wordBefore(function, len(function)))
			if strings.TrimSpace(name) != "" || strings.HasPrefix(strings.TrimSpace(s.previousLine(at)), "for ") {
				s.registerUnseen(kind)
			}
		}
	}
}

// contextProcessor takes the keys in the function that follows for globals.
func (s *scanner) contextProcessor(at int) {
	if !strings.Contains(s.lineBefore(at), "@") {
		s.register(builtins.Function, keys(s.brackets(at))...)
	} else if def := strings.Index(s.src[at:min(at+1000, len(s.src))], "def "); def >= 0 {
		s.register(builtins.Function, keys(s.function(at+def))...)
	}
}

// renderCall reads the keywords of render_template("a.html", user=user) and its like.
func (s *scanner) renderCall(at int) {
	for _, name := range keys(s.brackets(at + len(wordAt(s.src, at)))) {
		s.Context = append(s.Context, strings.Clone(name))
	}
}

// contextKey reads context["user"] = user.
func (s *scanner) contextKey(at int) {
	if name, rest, ok := cutString(s.src[at:]); ok && strings.HasPrefix(rest, "] = ") {
		s.Context = append(s.Context, strings.Clone(name))
	}
}

// macroNames reads the strings in a call that fetches a macro by its name, as
// Flask's get_template_attribute and Flask-Admin's rules do.
func (s *scanner) macroNames(at int) {
	for _, name := range literals(s.brackets(at)) {
		if wordAt(name, 0) == name {
			s.Context = append(s.Context, strings.Clone(name))
		}
	}
}

// tags reads the tags of an extension: tags = {"cache"}.
func (s *scanner) tags(at int) {
	if s.isExtension == nil {
		found := strings.Contains(s.src, "Extension)") || strings.Contains(s.src, "Tag)")
		s.isExtension = &found
	}
	if *s.isExtension {
		for _, tag := range literals(s.brackets(at + len(wordAt(s.src, at)))) {
			s.Tags = append(s.Tags, strings.Clone(tag))
		}
	}
}

// roots reads the folders named in the rest of the line.
func (s *scanner) roots(at int) {
	line, _, _ := strings.Cut(s.src[at:min(at+300, len(s.src))], "\n")
	for _, folder := range literals(line) {
		s.Roots = append(s.Roots, strings.Clone(path.Base(folder)))
	}
}
