package air

import (
	"regexp"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
)

// maskConfig masks the secrets in the free text of a config.
func (p *Project) maskConfig(cfg *airconfig.Config) {
	mask := func(key string, value *string) {
		if value != nil {
			*value = p.redactor.Value(key, *value)
		}
	}
	mask("name", &cfg.Name)
	for _, list := range cfg.Lists {
		for i := range list.Resources {
			r := &list.Resources[i]
			mask("name", &r.Name)
			mask("path", &r.Path)
			mask("technology_stack", r.TechnologyStack)
			mask("branch", &r.Branch)
			for i := range r.Outputs {
				mask("outputs", &r.Outputs[i])
			}
			for i := range r.Contributions {
				c := &r.Contributions[i]
				mask("source", &c.Source)
				mask("target", &c.Target)
				mask("pr_url", c.PRURL)
			}
		}
	}
}

// maskDiff masks the secrets in a patch. A hunk of AIR's config may not show
// that a line lies within "credentials": {...}, which air://config hides. So in
// that file only the values of AIR's own keys are let through.
func (p *Project) maskDiff(patch string) string {
	var b strings.Builder
	inConfig, inHunk := false, false
	for line := range strings.Lines(p.redactor.Diff(patch)) {
		switch {
		case strings.HasPrefix(line, "diff --"):
			inConfig, inHunk = strings.Contains(line, oldConfigFile), false
		case inConfig && strings.HasPrefix(line, "@@"):
			// Git ends a hunk's header with a line from above the hunk.
			end := strings.Index(line[2:], "@@") + 4
			inHunk, line = true, line[:end]+maskUnknownKeys(line[end:])
		case inHunk && line[0] != '\\':
			line = line[:1] + maskUnknownKeys(line[1:])
		}
		b.WriteString(line)
	}
	return b.String()
}

var (
	// jsonScalar matches a string or a number, with its key if that is on the same
	// line. A colon after it shows that it is itself a key.
	jsonScalar = regexp.MustCompile(`(?:"((?:[^"\\]|\\.)*)"\s*:\s*)?("(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*)(\s*:)?`)
	configKey  = regexp.MustCompile(`^(?:version|name|mode|created|path|type|technology_stack|relationship|branch|source|target|status|pr_url)$`)
)

// maskUnknownKeys masks the values in a line of JSON that are not under one of AIR's keys.
func maskUnknownKeys(line string) string {
	var b strings.Builder
	done := 0
	for _, m := range jsonScalar.FindAllStringSubmatchIndex(line, -1) {
		key, isKey := line[max(m[2], 0):max(m[3], 0)], m[6] >= 0
		if isKey || configKey.MatchString(key) {
			continue
		}
		start, end := m[4], m[5]
		if line[start] == '"' {
			start, end = start+1, end-1
		}
		b.WriteString(line[done:start] + redact.Mask)
		done = end
	}
	return b.String() + line[done:]
}
