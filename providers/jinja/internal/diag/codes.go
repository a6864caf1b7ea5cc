package diag

import (
	"slices"
	"strings"
)

// A Code names a kind of finding. Clients see it.
type Code string

// Syntax errors.
const (
	UnterminatedExpression Code = "Lexer/UnterminatedExpression"
	UnterminatedBlock      Code = "Lexer/UnterminatedBlock"
	UnterminatedString     Code = "Lexer/UnterminatedString"
	UnterminatedComment    Code = "Lexer/UnterminatedComment"
	UnexpectedChar         Code = "Lexer/UnexpectedChar"
	BadHeader              Code = "Lexer/BadHeader"
	InvalidYAML            Code = "Parser/InvalidYAML"
	UnexpectedToken        Code = "Parser/UnexpectedToken"
	ExpectedToken          Code = "Parser/ExpectedToken"
	ExpectedExpression     Code = "Parser/ExpectedExpression"
	MissingEndTag          Code = "Parser/MissingEndTag"
	UnknownTag             Code = "Parser/UnknownTag"
	UnexpectedEndTag       Code = "Parser/UnexpectedEndTag"
)

// Lint rules.
const (
	MultipleExtends         Code = "Linter/MultipleExtends"
	ExtendsNotFirst         Code = "Linter/ExtendsNotFirst"
	DuplicateBlock          Code = "Linter/DuplicateBlock"
	DuplicateMacro          Code = "Linter/DuplicateMacro"
	UnusedMacro             Code = "Linter/UnusedMacro"
	MissingTemplate         Code = "Linter/MissingTemplate"
	UnknownFilter           Code = "Linter/UnknownFilter"
	UnknownTest             Code = "Linter/UnknownTest"
	UnknownFunction         Code = "Linter/UnknownFunction"
	WrongArgumentCount      Code = "Linter/WrongArgumentCount"
	UnknownKwarg            Code = "Linter/UnknownKwarg"
	MissingRequiredArgument Code = "Linter/MissingRequiredArgument"
	DeprecatedUsage         Code = "Linter/DeprecatedUsage"
	UnknownImport           Code = "Linter/UnknownImport"
	MissingImport           Code = "Linter/MissingImport"
	UnknownBlock            Code = "Linter/UnknownBlock"
	OutputOutsideBlock      Code = "Linter/OutputOutsideBlock"
	ExtendsCycle            Code = "Linter/ExtendsCycle"
	RelativeTemplate        Code = "Linter/RelativeTemplate"
	UnknownLoopAttribute    Code = "Linter/UnknownLoopAttribute"
	LoopControlOutsideLoop  Code = "Linter/LoopControlOutsideLoop"
	UnusedCaller            Code = "Linter/UnusedCaller"
	UnknownDispatch         Code = "Linter/UnknownDispatch"
	UnknownVariable         Code = "Linter/UnknownVariable"
	NotJinja                Code = "Linter/NotJinja"
	NotChecked              Code = "Linter/NotChecked"
	TooManyFindings         Code = "Linter/TooManyFindings"
	TrailingWhitespace      Code = "Style/TrailingWhitespace"
	MixedIndentation        Code = "Style/MixedIndentation"
	ExcessiveBlankLines     Code = "Style/ExcessiveBlankLines"
)

// IsOneOf reports whether one of names stands for c. A name is "*", a whole code,
// or the part before or after its slash. Crinkle's "Lint/" stands for "Linter/".
func (c Code) IsOneOf(names []string) bool {
	group, short, _ := strings.Cut(string(c), "/")
	return slices.ContainsFunc(names, func(name string) bool {
		return name == "*" || name == string(c) || name == group || name == short || group == "Linter" && name == "Lint/"+short
	})
}

// Codes are all the codes.
var Codes = []Code{
	UnterminatedExpression, UnterminatedBlock, UnterminatedString, UnterminatedComment, UnexpectedChar, BadHeader,
	InvalidYAML, UnexpectedToken, ExpectedToken, ExpectedExpression, MissingEndTag, UnknownTag, UnexpectedEndTag,
	MultipleExtends, ExtendsNotFirst, DuplicateBlock, DuplicateMacro, UnusedMacro, MissingTemplate, UnknownFilter,
	UnknownTest, UnknownFunction, WrongArgumentCount, UnknownKwarg, MissingRequiredArgument, DeprecatedUsage,
	UnknownImport, MissingImport, UnknownBlock, OutputOutsideBlock, ExtendsCycle, RelativeTemplate, UnknownLoopAttribute,
	LoopControlOutsideLoop, UnusedCaller, UnknownDispatch, UnknownVariable, NotJinja, NotChecked, TooManyFindings, TrailingWhitespace,
	MixedIndentation, ExcessiveBlankLines,
}
