package lexer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Syntax holds the delimiters of a template. An empty field has Jinja's
// default, so the zero value is {% %}, {{ }} and {# #} with no line statements.
type Syntax struct {
	BlockStart          string
	BlockEnd            string
	VariableStart       string
	VariableEnd         string
	CommentStart        string
	CommentEnd          string
	LineStatementPrefix string
	LineCommentPrefix   string
}

var defaultSyntax = Syntax{}.WithDefaults()

// maxDelimiterBytes keeps the search for delimiters linear.
const maxDelimiterBytes = 32

// WithDefaults returns s with its empty fields filled in.
func (s Syntax) WithDefaults() Syntax {
	s.BlockStart, s.BlockEnd = cmp.Or(s.BlockStart, "{%"), cmp.Or(s.BlockEnd, "%}")
	s.VariableStart, s.VariableEnd = cmp.Or(s.VariableStart, "{{"), cmp.Or(s.VariableEnd, "}}")
	s.CommentStart, s.CommentEnd = cmp.Or(s.CommentStart, "{#"), cmp.Or(s.CommentEnd, "#}")
	return s
}

// IsDefault reports whether s is Jinja's default syntax.
func (s Syntax) IsDefault() bool { return s.WithDefaults() == defaultSyntax }

// Set sets an option by Jinja's name for it. It reports false for any other name.
func (s *Syntax) Set(option, value string) bool {
	field := map[string]*string{
		"block_start_string": &s.BlockStart, "block_end_string": &s.BlockEnd,
		"variable_start_string": &s.VariableStart, "variable_end_string": &s.VariableEnd,
		"comment_start_string": &s.CommentStart, "comment_end_string": &s.CommentEnd,
		"line_statement_prefix": &s.LineStatementPrefix, "line_comment_prefix": &s.LineCommentPrefix,
	}[option]
	if field != nil {
		*field = value
	}
	return field != nil
}

// Check returns an error if templates cannot be read with s.
func (s Syntax) Check() error {
	s = s.WithDefaults()
	if s.BlockStart == s.VariableStart || s.BlockStart == s.CommentStart || s.VariableStart == s.CommentStart {
		return errors.New("the start strings of blocks, variables and comments must differ")
	}
	for _, delimiter := range []string{
		s.BlockStart, s.BlockEnd, s.VariableStart, s.VariableEnd, s.CommentStart, s.CommentEnd, s.LineStatementPrefix, s.LineCommentPrefix,
	} {
		if !utf8.ValidString(delimiter) || len(delimiter) > maxDelimiterBytes || strings.ContainsAny(delimiter, "\r\n") || delimiter != "" && IsBlank(delimiter) {
			return fmt.Errorf("a delimiter must be one line of text of at most %d bytes, and not blank", maxDelimiterBytes)
		}
	}
	return nil
}

// HeaderPrefix starts the first line of a template that sets its own options,
// as Ansible allows.
const HeaderPrefix = "#jinja2:"

// ReadHeader applies the header of src to base, and returns the header's span
// without its line end. The span is empty if there is no header. This one
// changes two delimiters:
//
//	#jinja2:variable_start_string:'[%', variable_end_string:'%]', trim_blocks: False
//
// On an error, the syntax is base.
func ReadHeader(src string, base Syntax) (Syntax, Span, error) {
	start := Origin(src)
	if !strings.HasPrefix(src[start:], HeaderPrefix) {
		return base, Span{}, nil
	}
	end := lineEnd(src, start)
	header, syntax := span(start, end), base
	for pair := range strings.SplitSeq(src[start+len(HeaderPrefix):end], ",") {
		option, value, ok := strings.Cut(pair, ":")
		if !ok {
			return base, header, errors.New("each option must be written as name:value, with commas between them")
		}
		option, value = strings.TrimSpace(option), strings.TrimSpace(value)
		quoted := (at(value, 0) == '"' || at(value, 0) == '\'') && stringEnd(value, 0) == len(value)
		switch {
		case quoted:
			syntax.Set(option, Unquote(value))
		case syntax.Set(option, "") && value != "None":
			return base, header, fmt.Errorf("the value of %s must be in quotes", option)
		}
	}
	if err := syntax.Check(); err != nil {
		return base, header, err
	}
	return syntax, header, nil
}

// lineEnd returns the offset of the next CR or LF, or len(src).
func lineEnd(src string, i int) int {
	for i < len(src) && src[i] != '\n' && src[i] != '\r' {
		i++
	}
	return i
}
