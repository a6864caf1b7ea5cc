package yamljson

import (
	"encoding/json"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// This file gets past yaml.v3 what PyYAML accepts and it does not.

var versionDirective = regexp.MustCompile(`^((?:[ \t]*(?:#.*)?\r?\n)*%YAML[ \t]+1\.)\d+`)

// asVersion11 rewrites a "%YAML 1.2" directive, which PyYAML ignores and
// yaml.v3 refuses.
func asVersion11(text string) string {
	if !strings.Contains(text, "%YAML") {
		return text
	}
	return versionDirective.ReplaceAllString(text, "${1}1")
}

// standIn, a private-use character, replaces the backslashes of two escapes
// that JSON writers produce: \/ and a surrogate pair. Only the parser knows
// whether they are inside double quotes, so they are put right afterwards.
const standIn = "\U0010FFFD"

const surrogatePair = `\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`

var (
	jsonEscape   = regexp.MustCompile(`\\[\\/]|` + surrogatePair)
	hiddenEscape = regexp.MustCompile(standIn + "/|" + strings.ReplaceAll(surrogatePair, `\\`, standIn))
)

func hideEscapes(text string) (out string, hidden bool) {
	if !strings.Contains(text, `\`) || strings.Contains(text, standIn) {
		return text, false
	}
	out = jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return strings.ReplaceAll(escape, `\`, standIn)
	})
	return out, len(out) != len(text)
}

func restoreEscapes(n *yaml.Node) {
	n.Value = hiddenEscape.ReplaceAllStringFunc(n.Value, func(escape string) string {
		escape = strings.ReplaceAll(escape, standIn, `\`)
		if n.Style&yaml.DoubleQuotedStyle != 0 {
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &escape) // The pattern matches only valid escapes.
		}
		return escape
	})
}

// fixFlowColon reads {email:} and [email:] as a key with no value. yaml.v3 takes
// the colon to be part of the key when a comma or bracket follows it directly.
func fixFlowColon(parent *yaml.Node, i int) error {
	n := parent.Content[i]
	if parent.Style&yaml.FlowStyle == 0 || n.Kind != yaml.ScalarNode || n.Style != 0 || !strings.HasSuffix(n.Value, ":") {
		return nil
	}
	switch {
	case parent.Kind == yaml.SequenceNode:
		null := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: n.Line}
		parent.Content[i] = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: n.Line, Content: []*yaml.Node{n, null}}
	case i%2 == 1:
		return fault(n, "a value ends with a colon; quote it")
	case !isEmpty(parent.Content[i+1]):
		return nil
	}
	n.Value = strings.TrimRight(n.Value[:len(n.Value)-1], " \t")
	return nil
}

// yaml.v3 refuses a block scalar whose first line starts with a tab. These
// private-use characters go around such a line, and come off after parsing.
const (
	tabLineStart = "\U0010FFFB"
	tabLineEnd   = "\U0010FFFC"
	tabCause     = "found a tab character where an indentation space is expected"
)

var tabAfterHeader = regexp.MustCompile(`([|>][-+]?(?:[ \t]+#.*| *)\r?\n(?: *\r?\n)* +)(\t[^\r\n]*)`)

func markTabLines(text string) string {
	if strings.ContainsAny(text, tabLineStart+tabLineEnd) {
		return text
	}
	return tabAfterHeader.ReplaceAllString(text, "${1}"+tabLineStart+"${2}"+tabLineEnd)
}

// unmarkTabLines undoes markTabLines in a scalar. In a folded one it also puts
// back the line break after the line, which a leading tab keeps from folding.
func unmarkTabLines(n *yaml.Node) error {
	if !strings.ContainsAny(n.Value, tabLineStart+tabLineEnd) {
		return nil
	}
	if n.Style&yaml.LiteralStyle != 0 {
		n.Value = strings.NewReplacer(tabLineStart, "", tabLineEnd, "").Replace(n.Value)
		return nil
	}
	before, rest, _ := strings.Cut(n.Value, tabLineStart)
	line, after, _ := strings.Cut(rest, tabLineEnd)
	if n.Style&yaml.FoldedStyle == 0 || strings.Trim(before, "\n") != "" || strings.Contains(after, tabLineStart) {
		return fault(n, tabCause) // The mark was not on the first line of a block scalar.
	}
	switch next := strings.TrimLeft(after, "\n"); {
	case strings.HasPrefix(after, " "):
		after = "\n" + after[1:]
	case next != "" && next[0] != ' ' && next[0] != '\t':
		after = "\n" + after
	}
	n.Value = before + line + after
	return nil
}
