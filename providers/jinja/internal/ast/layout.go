package ast

import "slices"

// A layout is the JSON form of a kind of node.
type layout struct {
	name    string
	members []member
}

type member struct {
	key   string
	shape shape
	field Field // for the shapes that hold children
	flag  Flags // for asFlag; for other shapes, the member is left out without it
}

type shape uint8

const (
	asNode     shape = iota // a child, or null
	asOptional              // a child, or no member at all
	asList
	asAlias // a child's name, or null
	asFlag
	asName
	asText
	asOperator
	asLiteral
)

func one(key string, field Field) member  { return member{key: key, shape: asNode, field: field} }
func many(key string, field Field) member { return member{key: key, shape: asList, field: field} }
func flag(key string, flag Flags) member  { return member{key: key, shape: asFlag, flag: flag} }

func (m member) when(flag Flags) member {
	m.flag = flag
	return m
}

func of(members ...member) []member { return members }

var (
	name        = member{key: "name", shape: asName}
	op          = member{key: "op", shape: asOperator}
	alias       = member{key: "alias", shape: asAlias, field: InAlias}
	body        = many("body", InBody)
	items       = many("items", InItems)
	expr        = one("expr", InExpr)
	test        = one("test", InTest)
	target      = one("target", InTarget)
	value       = one("value", InValue)
	callee      = one("callee", InCallee)
	template    = one("template", InTemplate)
	withContext = flag("with_context", WithContext)
	arguments   = of(many("args", InArgs), many("kwargs", InKwargs),
		member{key: "dyn_args", shape: asOptional, field: InDynArgs},
		member{key: "dyn_kwargs", shape: asOptional, field: InDynKwargs})
)

var layouts = [...]layout{
	Template: {"Template", of(many("nodes", InBody))},
	Text:     {"Text", of(member{key: "value", shape: asText})},
	Comment:  {"Comment", of(member{key: "text", shape: asText})},
	Raw:      {"Raw", of(member{key: "text", shape: asText})},
	Output:   {"Output", of(expr)},
	Print:    {"Print", of(items)},
	If:       {"If", of(test, body, many("else", InElse))},
	For: {"For", of(target, one("iter", InIter), test, flag("recursive", Recursive),
		body, many("else", InElse))},
	Break:      {"Break", nil},
	Continue:   {"Continue", nil},
	Set:        {"Set", of(target, value)},
	SetBlock:   {"SetBlock", of(target, one("filter", InFilter), body)},
	With:       {"With", of(many("assignments", InItems), body)},
	Do:         {"Do", of(expr)},
	Block:      {"Block", of(name, flag("scoped", Scoped), flag("required", Required), body)},
	Extends:    {"Extends", of(template)},
	Include:    {"Include", of(template, withContext, flag("ignore_missing", IgnoreMissing))},
	Import:     {"Import", of(template, alias, withContext)},
	FromImport: {"FromImport", of(template, many("names", InItems), withContext)},
	Macro:      {"Macro", of(name, many("params", InParams), body)},
	CallBlock: {"CallBlock", slices.Concat(
		of(many("call_args", InCallArgs).when(HasParams), many("call_kwargs", InCallKwargs).when(HasParams), callee),
		arguments, of(body))},
	FilterBlock: {"FilterBlock", of(one("filter", InFilter), body)},
	Autoescape:  {"Autoescape", of(expr, body)},
	Trans: {"Trans", of(one("context", InContext), many("variables", InKwargs), flag("trimmed", Trimmed),
		body, one("count", InCount).when(HasPlural), many("plural", InPlural).when(HasPlural))},
	CustomTag: {"CustomTag", of(name, many("args", InArgs), many("kwargs", InKwargs), body)},

	Name:         {"Name", of(member{key: "value", shape: asName})},
	Literal:      {"Literal", of(member{key: "value", shape: asLiteral})},
	Binary:       {"Binary", of(op, one("left", InLeft), one("right", InRight))},
	Compare:      {"Compare", of(one("left", InLeft), many("comparisons", InItems))},
	Unary:        {"Unary", of(op, expr)},
	Conditional:  {"Conditional", of(one("then", InThen), test, one("else", InElse))},
	Group:        {"Group", of(expr)},
	Call:         {"Call", append(of(callee), arguments...)},
	Filter:       {"Filter", append(of(expr, name), arguments...)},
	Test:         {"Test", append(of(expr, name, flag("negated", Negated)), arguments...)},
	GetAttr:      {"GetAttr", of(target, name)},
	GetItem:      {"GetItem", of(target, one("index", InIndex))},
	Slice:        {"Slice", of(one("start", InStart), one("stop", InStop), one("step", InStep))},
	ListLiteral:  {"ListLiteral", of(items)},
	TupleLiteral: {"TupleLiteral", of(items)},
	DictLiteral:  {"DictLiteral", of(many("pairs", InItems))},

	Keyword:    {members: of(name, value)},
	Param:      {members: of(name, one("default", InValue))},
	Pair:       {members: of(one("key", InKey), value)},
	Assignment: {members: of(target, value)},
	Comparison: {members: of(op, one("right", InRight))},
	Imported:   {members: of(name, alias)},
	Alias:      {},
}
