package redact

import "strings"

// Diff masks a patch as git prints it. Each file is masked by its own syntax,
// and the lines stay in step with the hunk headers.
func (r *Redactor) Diff(patch string) string {
	if !r.Masks() {
		return patch
	}
	j := r.newJudge()
	// A line's meaning depends on those above it in its own version of the file.
	before := scanner{judge: j, text: patch, partial: true}
	after := before
	restart := func(syntax syntax) {
		for _, s := range []*scanner{&before, &after} {
			s.endLooseLines()
			s.syntax, s.pem, s.blocks = syntax, pemState{}, blockState{}
		}
	}
	inHunk, end := false, 0
	for line := range strings.Lines(patch) {
		start := end
		end += len(line)
		switch {
		case strings.HasPrefix(line, "diff --"):
			inHunk = false
			restart(syntaxOf(strings.TrimRight(line, "\"\r\n")))
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			restart(after.syntax)
			before.scanHunkHeader(start, end)
			after.scanHunkHeader(start, end)
		case !inHunk || line[0] == '\\':
		case line[0] == '-':
			before.scanLine(start+1, end)
		case line[0] == '+':
			after.scanLine(start+1, end)
		default:
			before.scanLine(start+1, end)
			after.scanLine(start+1, end)
		}
	}
	restart(prose)
	return apply(patch, merge(append(before.spans, after.spans...)))
}

// scanHunkHeader scans the line from above the hunk that git puts after
// "@@ -1 +1 @@ ". That can be any line that starts with a letter, even one of a key.
func (s *scanner) scanHunkHeader(start, end int) {
	_, above, _ := strings.Cut(s.text[start:end], "@@ ")
	_, above, _ = strings.Cut(above, "@@ ")
	start = end - len(above)
	s.scanLine(start, end)
	if n := base64s.span(above); n == len(strings.TrimSpace(above)) && isKeyText(above[:n]) {
		s.mask(start, start+n)
	}
}

// scanLine scans one line of a hunk, which may include its line end.
func (s *scanner) scanLine(start, end int) {
	end = start + len(lineEnds.trimRight(s.text[start:end]))
	s.scanForms(start, end)
	s.scanPEM(start, end)
	s.scanNames(start, end)
}
