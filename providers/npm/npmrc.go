package npm

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// maxRCBytes is far above the size of a real settings file.
const maxRCBytes = 512 << 10

var errLargeRC = fmt.Errorf("larger than the limit of %d bytes", maxRCBytes)

// withNewlines takes a lone "\r" for the end of a line, too.
func withNewlines(text string) string {
	return strings.ReplaceAll(text, "\r", "\n")
}

// scopedKey matches "@scope:name" and "//host/path/:name".
var (
	scopedKey = regexp.MustCompile(`^(@[^\s:]+:[\w-]+|\S*/\S*:[\w-]+|\$\{\S+)$`)
	validFlag = regexp.MustCompile(`^(\S+:)?[a-z]+(-[a-z]+)*$`)
)

// parseNpmrc reads npm's dialect of INI. It also returns the numbers of the lines
// that it passed over, which mean nothing to npm either. It does not expand
// ${VARIABLES}, or else a project's file could ask for the server's environment.
func parseNpmrc(text string) (parsed settings, skipped []int) {
	parsed = settings{}
	section := parsed
	for i, line := range strings.Split(withNewlines(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == ';' || line[0] == '#' {
			continue
		}
		if line[0] == '[' && line[len(line)-1] == ']' {
			section = parsed.section(iniValue(line[1 : len(line)-1]))
			continue
		}
		key, value, hasValue := strings.Cut(line, "=")
		key, isList := strings.CutSuffix(iniValue(key), "[]")
		if !isValidKey(key) || !hasValue && !validFlag.MatchString(key) {
			skipped = append(skipped, i+1)
			continue
		}
		if !hasValue {
			value = "true"
		}
		old, wasSet := section[key]
		list, wasList := old.([]any)
		if !isList && !wasList {
			section[key] = scalar(iniValue(value))
			continue
		}
		if wasSet && !wasList {
			list = []any{old}
		}
		section[key] = append(list, scalar(iniValue(value)))
	}
	return parsed, skipped
}

// parseYarnrc is parseNpmrc for the .yarnrc of yarn 1, whose lines are a key and a value.
func parseYarnrc(text string) (parsed settings, skipped []int) {
	parsed = settings{}
	for i, line := range strings.Split(withNewlines(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, value := cutYarnPair(line)
		if key = strings.TrimSuffix(key, ":"); value == "" || !isValidKey(key) {
			skipped = append(skipped, i+1)
			continue
		}
		parsed[key] = scalar(value)
	}
	return parsed, skipped
}

// iniValue returns a key or a value without its quotes or, if it has none,
// without the comment that follows it. A backslash escapes ; and # and itself.
func iniValue(text string) string {
	text = strings.TrimSpace(text)
	if len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return text[1 : len(text)-1]
	}
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		_ = json.Unmarshal([]byte(text), &text) // npm keeps the quotes of one that is not JSON.
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text) && text[i] != ';' && text[i] != '#'; i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(`\;#`, text[i+1]) >= 0 {
			i++
		}
		plain.WriteByte(text[i])
	}
	return strings.TrimSpace(plain.String())
}

// isValidKey accepts a plain word, and a key for one scope or registry. A line
// that lost its "=" is neither, and so cannot pass off a secret as a key.
func isValidKey(key string) bool {
	return key != "" && !strings.ContainsAny(key, ": \t\n\f\r") || scopedKey.MatchString(key)
}
