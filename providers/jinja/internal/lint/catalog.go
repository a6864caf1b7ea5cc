package lint

import (
	"strings"

	"github.com/mcpres/mcpres/providers/builtins"
)

// A Catalog holds the filters, the tests or the functions that templates may use.
// The zero value is empty.
type Catalog struct {
	names   []string
	entries map[string]Builtin
}

// A Builtin is an entry of a Catalog.
type Builtin struct {
	Overloads  []Signature // none if its arguments are not to be checked
	Deprecated string      // what to use instead

	// Foreign names, for each keyword that only some application's version of
	// the builtin takes, that application.
	Foreign map[string]string

	// MayDiffer says that the signature varies with the application's version,
	// so a call that does not fit it is only a warning.
	MayDiffer bool
}

// Add adds a builtin, or replaces the one of that name.
func (c *Catalog) Add(name string, b Builtin) {
	if c.entries == nil {
		c.entries = map[string]Builtin{}
	}
	if _, ok := c.entries[name]; !ok {
		c.names = append(c.names, name)
	}
	c.entries[name] = b
}

// Has reports whether the catalog has the name.
func (c *Catalog) Has(name string) bool {
	_, ok := c.entries[name]
	return ok
}

// A Signature is one way to call a builtin. That of a filter or a test starts
// with the subject.
type Signature struct {
	Names          []string
	Required       int // how many of the first Names
	PositionalOnly bool
	Args, Kwargs   bool // takes *args, **kwargs
	Caller         bool // a macro that uses caller, and so takes that keyword
}

// ParseSignatures reads overloads, one to a line, of the form
//
//	(value: string, width: int = 80, fill?: string, *args, **kwargs) -> string
//
// It returns nil if any has another form.
func ParseSignatures(text string) []Signature {
	var overloads []Signature
	for line := range strings.Lines(strings.TrimSpace(text)) {
		params, ok := splitParameters(strings.TrimSpace(line))
		if !ok {
			return nil
		}
		var s Signature
		for _, param := range params {
			head, _, hasDefault := strings.Cut(param, "=")
			name, _, _ := strings.Cut(head, ":")
			name, optional := strings.CutSuffix(strings.TrimSpace(name), "?")
			switch {
			case strings.HasPrefix(name, "**"):
				s.Kwargs = true
			case strings.HasPrefix(name, "*"):
				s.Args = true
			case name == "" || strings.ContainsAny(name, " ./[("):
				return nil
			default:
				if !hasDefault && !optional && !s.Args && s.Required == len(s.Names) {
					s.Required++
				}
				s.Names = append(s.Names, name)
			}
		}
		overloads = append(overloads, s)
	}
	return overloads
}

// Parameters returns what the first line of a signature says of each parameter.
func Parameters(signature string) []builtins.Parameter {
	params, _ := splitParameters(signature)
	var described []builtins.Parameter
	for _, param := range params {
		name, value, _ := strings.Cut(param, "=")
		described = append(described, builtins.Parameter{Name: strings.TrimSuffix(name, "?"), Type: "any", Default: value})
	}
	return described
}

// splitParameters splits at the commas that are in no default value.
func splitParameters(line string) (params []string, ok bool) {
	if !strings.HasPrefix(line, "(") {
		return nil, false
	}
	var quote byte
	depth, start := 0, 1
	for i := 1; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ')' || c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ')'):
			if param := strings.TrimSpace(line[start:i]); param != "" {
				params = append(params, param)
			}
			if c == ')' {
				return params, true
			}
			start = i + 1
		}
	}
	return nil, false
}
