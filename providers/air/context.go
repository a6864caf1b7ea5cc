package air

import (
	"context"
	"fmt"
	"strings"
)

// Context returns Markdown for a client to put in front of its prompts: the
// project's name, mode and resource count, its five newest tasks and its
// standards files. The route "context" serves the same text.
func (p *Project) Context(ctx context.Context) (string, error) {
	return inProject(ctx, p, func(w *workspace) (string, error) {
		cfg, err := w.publicConfig()
		if err != nil {
			return "", err
		}
		tasks, err := w.newestTasks(ctx, contextTasks)
		if err != nil {
			return "", err
		}
		standards, err := w.markdownIn(contextDir)
		if err != nil {
			return "", err
		}

		var b strings.Builder
		fmt.Fprintf(&b, "# AIR Project Context\n\n**Project:** %s\n**Mode:** %s\n**Resources:** %d\n", cfg.Name, cfg.Mode, len(cfg.All()))
		b.WriteString("\n## Recent Work\n")
		for _, t := range tasks {
			fmt.Fprintf(&b, "- %s (%s)\n", t.Description, t.Status)
		}
		b.WriteString("\n## Coding Standards\n")
		for _, name := range standards {
			fmt.Fprintf(&b, "- %s: %s/%s\n", strings.TrimSuffix(name, ".md"), contextDir, name)
		}
		return strings.ToValidUTF8(b.String(), "\uFFFD"), nil
	})
}
