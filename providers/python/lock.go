package python

import (
	"path"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/providers/internal/tomlfile"
)

// decodeLock parses a lock file without the lines that list wheels, and without
// the URLs of source archives. They are nine tenths of it, and no answer has them.
func decodeLock(p *deps.Project, text string, into any) error {
	var kept strings.Builder
	inList := false
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		isItem := inList && strings.HasPrefix(content, "{") && strings.HasSuffix(content, "},")
		inList = isItem || content == "wheels = [" || content == "files = ["
		switch {
		case isItem && strings.Contains(content, `.whl"`), strings.HasPrefix(content, "wheels = [{") && strings.HasSuffix(content, "}]"):
			line = "\n" // Errors keep their line numbers.
		case strings.HasPrefix(content, "sdist = { url = "):
			if _, rest, found := strings.Cut(line, ", hash"); found {
				line = "sdist = { hash" + rest
			}
		}
		kept.WriteString(line)
	}
	return tomlfile.Decode(p.Context(), kept.String(), into)
}

func (d *dist) setFolder(dir string) {
	if dir != "" {
		d.Dir, d.Path = path.Clean(dir), path.Clean(dir)
	}
}

func onlyWhere(marker string) string {
	if marker == "" {
		return ""
	}
	return "this version is used where " + marker
}
