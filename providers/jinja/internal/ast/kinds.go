package ast

// A Kind is the type of a node. [layouts] has the fields of each.
type Kind uint8

// Statements, expressions and records.
const (
	Template Kind = iota + 1
	Text
	Comment
	Raw
	Output
	Print
	If
	For
	Break
	Continue
	Set
	SetBlock
	With
	Do
	Block
	Extends
	Include
	Import
	FromImport
	Macro
	CallBlock
	FilterBlock
	Autoescape
	Trans
	CustomTag

	Name
	Literal
	Binary
	Compare
	Unary
	Conditional
	Group
	Call
	Filter
	Test
	GetAttr
	GetItem
	Slice
	ListLiteral
	TupleLiteral
	DictLiteral

	Keyword
	Param
	Pair
	Assignment
	Comparison
	Imported
	Alias
)

// IsRecord reports whether the kind only groups parts of its parent. In JSON it
// has no type and no span.
func (k Kind) IsRecord() bool { return k >= Keyword }

// A Field says which part of its parent a node is.
type Field uint8

// The fields.
const (
	InBody Field = iota + 1
	InElse
	InPlural
	InExpr
	InTest
	InThen
	InTarget
	InIter
	InValue
	InKey
	InItems
	InLeft
	InRight
	InIndex
	InStart
	InStop
	InStep
	InCallee
	InArgs
	InKwargs
	InDynArgs
	InDynKwargs
	InParams
	InCallArgs
	InCallKwargs
	InFilter
	InTemplate
	InAlias
	InContext
	InCount
)
