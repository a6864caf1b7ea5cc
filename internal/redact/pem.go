package redact

import "strings"

// pemState follows the "-----BEGIN ...-----" blocks of a text.
type pemState struct {
	inPrivate, inPublic bool
	begin               int  // the offset at which the block began
	hasBody             bool // A long line of the key has been seen.

	// loose holds the latest lines of base64 that are a key only if an END line
	// follows. A hunk of a diff can start in the middle of a key.
	loose       []Span
	hasFullLine bool // One of them is as wide as a key's lines.
}

const (
	// maxKeyText is far more than the largest keys take, and within Reach.
	maxKeyText = Reach - 4<<10

	privateLabel = "PRIVATE KEY"
	puttyHeader  = "Private-Lines: "
)

var (
	labelBytes = bytesOf(upperCase + decimal + " ")
	// aroundKeyLine is what code and comments put around the lines of a key.
	aroundKeyLine = bytesOf(white + quoteMark + `,#*>\;`)
)

func mayHoldKey(text string) bool {
	return strings.Contains(text, privateLabel) || strings.Contains(text, puttyHeader)
}

// nextMarker finds the first BEGIN or END marker in s. Its label is "" if there is none.
func nextMarker(s string) (start, end int, label string) {
	for {
		i := strings.Index(s[end:], "----")
		if i < 0 {
			return 0, 0, ""
		}
		start = end + i
		from := len(s) - len(strings.TrimLeft(s[start:], "-"))
		end = from + labelBytes.span(s[from:])
		label = blanks.trimLeft(s[from:end])
		if strings.HasPrefix(s[end:], "----") && (strings.HasPrefix(label, "BEGIN ") || strings.HasPrefix(label, "END ")) {
			return start, end + len("----"), label
		}
	}
}

// scanPEM masks the parts of a line that lie in a private key.
func (s *scanner) scanPEM(start, end int) {
	p := &s.pem
	from := start
	for {
		before, after, label := nextMarker(s.text[from:end])
		if label == "" {
			break
		}
		begins, private := label[0] == 'B', strings.Contains(label, privateLabel)
		if !begins && private {
			s.maskKeyText(max(from, from+before-maxKeyText), from+before, 4)
			s.maskLooseLines(from)
		}
		from += after
		*p = pemState{inPrivate: begins && private, inPublic: begins && !private, begin: from}
	}
	if strings.HasPrefix(blanks.trimLeft(s.text[from:end]), puttyHeader) {
		*p = pemState{inPrivate: true, begin: from}
		return
	}
	if from-p.begin > maxKeyText {
		p.inPrivate, p.inPublic = false, false
	}

	left := aroundKeyLine.trimLeft(strings.TrimPrefix(blanks.trimLeft(s.text[from:end]), "// "))
	body := left[:base64s.span(left)]
	line := Span{Start: end - len(left), End: end - len(left) + len(body)}
	rest := aroundKeyLine.trimLeft(strings.TrimPrefix(left[len(body):], `\n`))
	isBase64 := rest == "" || rest == "+"
	switch {
	case left == "":
	case p.inPrivate && isBase64 && from == start && (p.hasBody || isKeyText(body)):
		s.mask(line.Start, line.End)
		p.hasBody = true
	case p.inPrivate && !isBase64 || p.inPrivate && from > start:
		s.scanInKey(from, end, from == start)
	case isBase64 && body != "" && !p.inPublic && (p.inPrivate || isKeyText(body)):
		p.loose = append(p.loose, line)
		p.hasFullLine = p.hasFullLine || s.partial && len(body) >= 60 && len(body) <= 76 && !isHex(body) && looksGenerated(body)
	default:
		s.endLooseLines()
	}
}

// scanInKey masks the key's text in a line that has other text too, such as a
// log's prefix. A whole line with none shows that the header was only mentioned.
func (s *scanner) scanInKey(start, end int, isWholeLine bool) {
	shortest := 16
	if s.pem.hasBody {
		shortest = 4
	}
	longest := s.maskKeyText(start, min(end, s.pem.begin+maxKeyText), shortest)
	// Headers such as Proc-Type: and Comment: come before the body.
	isHeader := !s.pem.hasBody && strings.Contains(s.text[start:end], ": ")
	if isWholeLine && longest < 16 && !isHeader {
		s.pem.inPrivate = false
	}
	s.pem.hasBody = s.pem.hasBody || longest >= 40 && !isHeader
}

func (s *scanner) maskLooseLines(end int) {
	for _, line := range s.pem.loose {
		if end-line.Start <= maxKeyText {
			s.mask(line.Start, line.End)
		}
	}
}

// endLooseLines decides on lines of base64 that had neither a BEGIN nor an END
// line. In a hunk they may be the middle of a key.
func (s *scanner) endLooseLines() {
	if s.pem.hasFullLine {
		s.spans = append(s.spans, s.pem.loose...)
	}
	s.pem.loose, s.pem.hasFullLine = s.pem.loose[:0], false
}

// isKeyText tells base64 from a word that has the same letters.
func isKeyText(run string) bool {
	return len(run) >= 4 && (len(run) >= 40 || strings.HasSuffix(run, "=") || !isMadeOfWords(run))
}

// maskKeyText masks the base64 in a part of a line, as in a key that is written
// on one line with \n for its line ends. It returns the length of the longest run.
func (s *scanner) maskKeyText(start, end, shortest int) (longest int) {
	for i := start; i < end; {
		if s.text[i] == '\\' {
			i += 2
			continue
		}
		n := base64s.span(s.text[i:end])
		if n >= shortest && isKeyText(s.text[i:i+n]) {
			s.mask(i, i+n)
			longest = max(longest, n)
			shortest = 4 // The key's last line may be short.
		}
		i += max(n, 1)
	}
	return longest
}
