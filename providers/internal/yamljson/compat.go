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
			_ = json.Unmarshal([]byte(`"`+escape+`"`), &escape) // valid, by the pattern
		}
		return escape
	})
}

// fixFlowColon reads {email:} as a key with no value. yaml.v3 takes the colon
// to be part of the key when a comma or bracket follows it directly.
func fixFlowColon(parent *yaml.Node, i int) error {
	n := parent.Content[i]
	if parent.Style&yaml.FlowStyle == 0 || n.Kind != yaml.ScalarNode || n.Style != 0 || !strings.HasSuffix(n.Value, ":") {
		return nil
	}
	if parent.Kind != yaml.MappingNode || i%2 == 1 {
		return fault(n, "a value ends with a colon; quote it")
	}
	if isEmpty(parent.Content[i+1]) {
		n.Value = strings.TrimRight(n.Value[:len(n.Value)-1], " \t")
	}
	return nil
}
