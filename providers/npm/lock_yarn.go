package npm

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// readYarnLock reads yarn.lock, whose first version has a syntax of its own.
func readYarnLock(ctx context.Context, p *deps.Project, root *manifest, text string) (*deps.Graph, error) {
	if text = withNewlines(text); isBerryLock(text) {
		return readBerryLock(ctx, p, root, text)
	}
	blocks, err := parseYarnBlocks(text)
	if err != nil {
		return nil, err
	}
	dirs, err := findMembers(ctx, p)
	if err != nil {
		return nil, err
	}

	// The file has neither the project nor its workspaces.
	var entries []*entry
	members := map[string]*entry{}
	for _, dir := range append([]string{"."}, dirs...) {
		if m, pkg, found := readMember(p, dir); found || dir == "." {
			e := &entry{Package: *pkg, own: true, wants: wantsOf(m.edges(true))}
			entries = append(entries, e)
			if dir != "." {
				members[e.Name] = e
			}
		}
	}
	byRequest := map[string]*entry{}
	byVersion := map[[3]string]*entry{} // A package has a block for each of its aliases.
	for _, b := range blocks {
		e := b.entry()
		if key := [3]string{e.Name, e.Version, e.Source}; byVersion[key] == nil {
			byVersion[key] = e
			entries = append(entries, e)
		} else {
			e = byVersion[key]
		}
		for _, request := range b.requests {
			byRequest[request] = e
		}
	}
	for _, e := range entries {
		for i, w := range e.wants {
			if !w.Peer {
				e.wants[i].to = cmp.Or(byRequest[w.Name+"@"+w.Range], byRequest[w.Name+"@"+fromRoot(e.Dir, w.Range)], members[w.Name])
			}
		}
	}
	return link(ctx, entries)
}

func wantsOf(edges []deps.Edge) []want {
	wants := make([]want, len(edges))
	for i, edge := range edges {
		wants[i].Edge = edge
	}
	return wants
}

// fromRoot rewrites a range such as "file:../lib" of the package in dir as the lock file has it.
func fromRoot(dir, asked string) string {
	if protocol, target, _ := strings.Cut(asked, ":"); protocol == "file" || protocol == "link" {
		return protocol + ":" + path.Join(dir, target)
	}
	return asked
}

// A yarnBlock is one package, with each "name@range" that it meets.
type yarnBlock struct {
	requests                     []string
	version, resolved, integrity string
	wants                        []want
}

func (b *yarnBlock) entry() *entry {
	name, asked := cutVersion(b.requests[0])
	e := &entry{Package: deps.Package{Name: name, Version: b.version, Checksum: b.integrity}, wants: b.wants}
	setSource(&e.Package, b.resolved)
	if e.FromRegistry {
		e.Source, _, _ = strings.Cut(e.Source, "#")
	}
	switch protocol, rest, _ := strings.Cut(asked, ":"); {
	case protocol == "npm":
		e.Name, _ = cutVersion(rest)
	case protocol == "link":
		e.Path, e.Version = path.Clean(rest), "" // The file says 0.0.0.
	case protocol == "file" && b.resolved == "":
		e.Path = path.Clean(rest)
	}
	return e
}

func parseYarnBlocks(text string) ([]*yarnBlock, error) {
	if strings.Count(text, "\n")+strings.Count(text, ",") > maxValues {
		return nil, fmt.Errorf("more than the limit of %d lines and ranges", maxValues)
	}
	var blocks []*yarnBlock
	var section string // such as "dependencies"
	number := 0
	for line := range strings.Lines(text) {
		number++
		content := strings.TrimSpace(line)
		if content == "" || content[0] == '#' {
			continue
		}
		indent := strings.Index(line, content[:1])
		header, opens := strings.CutSuffix(content, ":")
		key, value := cutYarnPair(content)
		switch {
		case indent == 0 && opens && len(blocks) == maxObjects:
			return nil, errManyPackages
		case indent == 0 && opens:
			b := &yarnBlock{}
			for request := range strings.SplitSeq(header, ", ") {
				request, _ = cutYarnWord(request)
				b.requests = append(b.requests, request)
			}
			blocks, section = append(blocks, b), ""
		case indent == 0 || len(blocks) == 0:
			return nil, fmt.Errorf("line %d: want a package's name and range, and a colon", number)
		case opens && indent == 2:
			section = header
		case key == content || indent != 2 && (indent != 4 || section == ""):
			return nil, fmt.Errorf("line %d: want a key and a value, indented by two spaces for each level", number)
		case indent == 2:
			blocks[len(blocks)-1].set(key, value)
		case section == "dependencies" || section == "optionalDependencies":
			b := blocks[len(blocks)-1]
			b.wants = append(b.wants, want{Edge: deps.Edge{Name: key, Range: value, Optional: section != "dependencies"}})
		}
	}
	return blocks, nil
}

func (b *yarnBlock) set(key, value string) {
	switch key {
	case "version":
		b.version = value
	case "resolved":
		b.resolved = value
	case "integrity":
		b.integrity = value
	}
}

// cutYarnPair splits a line such as `"@types/node" "^22"`, of yarn.lock or .yarnrc.
func cutYarnPair(line string) (key, value string) {
	key, rest := cutYarnWord(line)
	value, _ = cutYarnWord(strings.TrimPrefix(rest, ":"))
	return key, value
}

// cutYarnWord returns the first word of s, which may be in double quotes.
func cutYarnWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if quoted, err := strconv.QuotedPrefix(s); err == nil && s[0] == '"' {
		word, _ = strconv.Unquote(quoted)
		return word, s[len(quoted):]
	}
	word, rest, _ = strings.Cut(s, " ")
	return word, rest
}
