package diag

// A Code names a kind of finding. Clients see it.
type Code string

// Syntax errors.
const (
	UnterminatedExpression Code = "Lexer/UnterminatedExpression"
	UnterminatedBlock      Code = "Lexer/UnterminatedBlock"
	UnterminatedString     Code = "Lexer/UnterminatedString"
	UnterminatedComment    Code = "Lexer/UnterminatedComment"
	UnexpectedChar         Code = "Lexer/UnexpectedChar"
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
	TooManyFindings         Code = "Linter/TooManyFindings"
	TrailingWhitespace      Code = "Style/TrailingWhitespace"
	MixedIndentation        Code = "Style/MixedIndentation"
	ExcessiveBlankLines     Code = "Style/ExcessiveBlankLines"
)
