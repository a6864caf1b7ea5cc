package air

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/air/internal/airconfig"
	"github.com/mcpres/mcpres/providers/air/internal/store"
	"github.com/mcpres/mcpres/providers/internal/policy"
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

// withoutCredentials leaves out the hunks of the files that are never served,
// such as a key that was committed, and says so in their place.
func (w *workspace) withoutCredentials(patch string) string {
	judge := policy.New(w.ctx, w.root, nil, store.Policy, nil)
	var b strings.Builder
	var refusal *policy.Refusal
	inHunks := false
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff --"):
			refusal, inHunks = nil, false
		case inHunks:
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			refusal = cmp.Or(refusal, judge.Check(patchedName(line), 0))
		case strings.HasPrefix(line, "@@"):
			inHunks = true
			if refusal != nil {
				b.WriteString("The changes are left out, since this is a credential file.\n")
			}
		}
		if !inHunks || refusal == nil {
			b.WriteString(line)
		}
	}
	return b.String()
}

// patchedName returns the name in a line such as "+++ b/name". Git quotes an odd
// name, and puts a tab after one that has a space.
func patchedName(line string) string {
	name := strings.TrimRight(line[len("+++ "):], "\t\n")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	_, name, _ = strings.Cut(name, "/")
	return name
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
