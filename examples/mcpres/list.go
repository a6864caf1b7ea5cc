package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func list(ctx context.Context, s *settings) error {
	return withWorkspace(s, func(w *workspace) error {
		return w.withClient(ctx, nil, func(session *mcp.ClientSession) error {
			all, err := listAll(ctx, session)
			if err != nil {
				return err
			}
			if s.json {
				err = all.printJSON()
			} else {
				err = all.printTables()
			}
			fmt.Fprint(os.Stderr, w.whyNothing(ctx, all))
			return err
		})
	})
}

func listAll(ctx context.Context, session *mcp.ClientSession) (listing, error) {
	all := listing{Resources: []*mcp.Resource{}, Templates: []*mcp.ResourceTemplate{}}
	for resource, err := range session.Resources(ctx, nil) {
		if err != nil {
			return all, err
		}
		all.Resources = append(all.Resources, resource)
	}
	for template, err := range session.ResourceTemplates(ctx, nil) {
		if err != nil {
			return all, err
		}
		all.Templates = append(all.Templates, template)
	}
	return all, nil
}

// whyNothing says what each group looked for, if none found anything of the
// workspace's. Otherwise it returns "". Some groups list defaults or builtins
// in any folder, so a list that is not empty can still mean nothing was found.
func (w *workspace) whyNothing(ctx context.Context, all listing) string {
	var reasons strings.Builder
	for _, g := range groups {
		if !w.serves(g) && (!w.detected || g.needs == "") {
			continue
		}
		// The base itself, such as the root folder, is listed even if it is empty.
		listsMore := slices.ContainsFunc(all.Resources, func(r *mcp.Resource) bool {
			return strings.HasPrefix(r.URI, g.base) && r.URI != g.base
		})
		if g.enabled != nil || listsMore && g.isUseful(ctx, w) {
			return ""
		}
		fmt.Fprintf(&reasons, "  %s found no %s\n", g.name, cmp.Or(g.needs, "file that it may serve"))
	}
	dir, err := filepath.Abs(w.root())
	if err != nil {
		dir = w.root()
	}
	return fmt.Sprintf("mcpres: found nothing to serve in %s\n%s"+
		"Choose another folder with -dir or other groups with -groups, or try -demo.\n", dir, &reasons)
}

type listing struct {
	Resources []*mcp.Resource         `json:"resources"`
	Templates []*mcp.ResourceTemplate `json:"resourceTemplates"`
}

func (l listing) printJSON() error {
	enc := json.NewEncoder(os.Stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(l)
}

func (l listing) printTables() error {
	if len(l.Resources)+len(l.Templates) == 0 {
		return nil
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(uri, mimeType, name string) {
		fmt.Fprintf(w, "%s\t%s\t%s\n", uri, cmp.Or(mimeType, "-"), strings.Map(printable, name))
	}
	row("RESOURCE", "TYPE", "NAME")
	for _, r := range l.Resources {
		row(r.URI, r.MIMEType, cmp.Or(r.Title, r.Name))
	}
	if len(l.Templates) > 0 {
		fmt.Fprintln(w)
		row("TEMPLATE", "TYPE", "NAME")
	}
	for _, t := range l.Templates {
		row(t.URITemplate, t.MIMEType, cmp.Or(t.Title, t.Name))
	}
	return w.Flush()
}

// printable keeps a name from breaking the table or driving the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
