package lexer

// A Span is a range of byte offsets in the source. End is exclusive.
type Span struct{ Start, End int32 }

// A Token is one unit of a template.
type Token struct {
	Span
	Kind Kind
	Word Word // for a Name
}

// A Kind says what a token is.
type Kind uint8

// The kinds of token.
const (
	EOF    Kind = iota
	Halted      // the lexer was told to stop; see [Lexer.Halt]

	Text
	Comment // with its delimiters; see [Lexer.Inner]
	Raw     // with both of its tags; see [Lexer.Inner]
	VarBegin
	VarEnd
	BlockBegin
	BlockEnd

	Name
	String
	Integer
	Float

	Add
	Sub
	Mul
	Div
	FloorDiv
	Mod
	Pow
	Tilde
	Compare // == != < <= > >=
	Assign
	Dot
	Colon
	Comma
	Semicolon
	Pipe
	LParen
	RParen
	LBracket
	RBracket
	LBrace
	RBrace

	BadChar    // a character that starts no token
	BadString  // from a quote that is never closed to the end of the input
	BadComment // likewise for {#
	BadRaw     // likewise for {% raw %}
)

// A Word marks a name that can have a meaning in an expression. Jinja reserves
// none of them: {{ if }} prints a variable.
type Word uint8

// The words.
const (
	Plain Word = iota
	And
	Or
	Not
	In
	Is
	If
	Else
	True
	False
	None
)

func wordOf(name string) Word {
	switch name {
	case "and":
		return And
	case "or":
		return Or
	case "not":
		return Not
	case "in":
		return In
	case "is":
		return Is
	case "if":
		return If
	case "else":
		return Else
	case "true", "True":
		return True
	case "false", "False":
		return False
	case "none", "None":
		return None
	}
	return Plain
}
