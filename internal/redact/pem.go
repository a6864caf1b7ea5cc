package redact

import (
	"regexp"
	"strings"
)

var pemMarker = regexp.MustCompile(`-{4,5} ?(BEGIN|END) ([A-Z0-9 ]+?) ?-{4,5}`)

// pemState follows the "-----BEGIN ...-----" blocks of a text.
type pemState struct {
	inPrivate, inPublic bool
	// loose holds the latest lines of base64 that no BEGIN line came before. A
	// hunk of a diff can start in the middle of a key.
	loose       []edit
	hasFullLine bool // One of them is as wide as a key's lines.
}

// scanPEM masks the parts of a line that lie in a private key.
func (s *scanner) scanPEM(start, end int) {
	line := s.text[start:end]
	var markers [][]int
	if strings.Contains(line, "----") {
		markers = pemMarker.FindAllStringSubmatchIndex(line, -1)
	}
	from := start
	for _, m := range markers {
		begins, private := line[m[2]] == 'B', strings.Contains(line[m[4]:m[5]], "PRIVATE KEY")
		if !begins && private {
			s.maskKeyText(from, start+m[0])
			s.edits = append(s.edits, s.pem.loose...)
		}
		s.pem = pemState{inPrivate: begins && private, inPublic: begins && !private}
		from = start + m[1]
	}

	body := strings.Trim(strings.ReplaceAll(s.text[from:end], `\n`, " "), " \t\"'`,+#*>\\;")
	isBase64 := base64Len(strings.TrimPrefix(body, "// ")) == len(strings.TrimPrefix(body, "// "))
	switch {
	case body == "":
	case s.pem.inPrivate && len(markers) == 0 && !isBase64 && strings.ContainsAny(body, "(){}"):
		s.pem.inPrivate = false // This is code that only mentions the header.
	case s.pem.inPrivate && len(markers) == 0 && isBase64:
		at := from + strings.Index(s.text[from:end], body[:1])
		s.mask(at, from+strings.LastIndex(s.text[from:end], body[len(body)-1:])+1)
	case s.pem.inPrivate:
		s.maskKeyText(from, end)
	case isBase64 && !s.pem.inPublic && isKeyText(body):
		s.pem.loose = append(s.pem.loose, edit{from + strings.Index(s.text[from:end], body[:1]), end, Mask})
		if len(body) >= 60 && len(body) <= 76 && !isHex(body) && looksGenerated(body) {
			s.pem.hasFullLine = true
		}
	default:
		s.endLooseLines()
	}
}

// endLooseLines decides on lines of base64 that had neither a BEGIN nor an END
// line. In a hunk they may be the middle of a key.
func (s *scanner) endLooseLines() {
	if s.partial && s.pem.hasFullLine {
		s.edits = append(s.edits, s.pem.loose...)
	}
	s.pem.loose, s.pem.hasFullLine = s.pem.loose[:0], false
}

// isKeyText tells base64 from a word that has the same letters.
func isKeyText(run string) bool {
	return len(run) >= 4 && (len(run) >= 40 || strings.HasSuffix(run, "=") || !isMadeOfWords(run))
}

// maskKeyText masks the base64 in a part of a line, as in a key that is written
// on one line with \n for its line ends.
func (s *scanner) maskKeyText(start, end int) {
	for i := start; i < end; {
		if s.text[i] == '\\' {
			i += 2
			continue
		}
		n := base64Len(s.text[i:end])
		if isKeyText(s.text[i : i+n]) {
			s.mask(i, i+n)
		}
		i += max(n, 1)
	}
}
