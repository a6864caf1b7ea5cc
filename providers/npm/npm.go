// Package npm serves a Node project that is installed with npm, pnpm or yarn.
// Add the routes of [New] under "npm://".
//
// # Packages
//
// Versions come from package-lock.json or npm-shrinkwrap.json 1 to 3,
// pnpm-lock.yaml 6 and 9, any yarn.lock, or else from node_modules. Of several
// lock files, the field packageManager and the tools' other files choose one, and
// a note names the rest. pnpm locks no ranges between packages, so "requires" has
// the locked version there. yarn.lock and package-lock.json 1 do not say what meets
// a peer, so required_by lacks those that ask for a package only as a peer.
//
// A package's code is the folder that Node would load, in any tool's layout of
// node_modules. The zip files of Plug'n'Play are not read, and a note says so.
//
// # Settings
//
// Each place wins over those before it:
//
//   - npm: the global npmrc, the user's .npmrc, the project's, npm_config_ variables.
//   - pnpm: its global rc, npm's files, pnpm-workspace.yaml, npm_config_ variables.
//   - yarn 1: each .yarnrc from the user's down to the project's, then each .npmrc,
//     YARN_ and npm_config_ variables.
//   - yarn 2 and later: each .yarnrc.yml in that order, YARN_ variables.
//
// ${VARIABLES} are shown as written, or else a project's file could ask for the
// server's environment.
//
// # Limits
//
// A lock file may have 100,000 packages and 500,000 values or lines, a settings
// file 512 KiB, and a workspace 20,000 patterns once braces are expanded.
package npm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// New returns the provider for the project that dir is in, and for those below
// it. Nil opts give the defaults.
func New(dir string, opts *deps.Options) *deps.Provider {
	return deps.New(&deps.Format{
		Title:      "npm",
		Markers:    []string{manifestFile, npmLock, shrinkwrap, pnpmLock, yarnLock},
		Root:       findRoot,
		Manifest:   rawManifest,
		Config:     config,
		Registries: listRegistries,
		Graph:      readGraph,
		Describe:   describe,
	}, dir, opts)
}

const (
	npmLock    = "package-lock.json"
	shrinkwrap = "npm-shrinkwrap.json"
	pnpmLock   = "pnpm-lock.yaml"
	yarnLock   = "yarn.lock"
)

// A tool is a package manager.
type tool struct {
	name  string
	locks []string // in its order of preference
	signs []string // other files that only it writes or reads
	read  func(ctx context.Context, p *deps.Project, root *manifest, text string) (*deps.Graph, error)
}

var tools = []*tool{
	{"npm", []string{shrinkwrap, npmLock}, []string{"node_modules/.package-lock.json"}, readNpmLock},
	{"pnpm", []string{pnpmLock}, []string{"node_modules/.modules.yaml", pnpmWorkspace}, readPnpmLock},
	{"yarn", []string{yarnLock}, []string{"node_modules/.yarn-integrity", berryRC, yarnRC}, readYarnLock},
	{"bun", []string{"bun.lock", "bun.lockb"}, nil, nil},
}

// findTool returns the tool that the project uses, and its lock file or "". A
// project that has changed tools may still have the old one's lock file.
func findTool(p *deps.Project, root *manifest) (used *tool, lock string) {
	declared, _, _ := strings.Cut(string(root.PackageManager), "@")
	best := -1
	for _, t := range tools {
		found := slices.IndexFunc(t.locks, p.Exists)
		evidence := 0
		if found >= 0 {
			evidence += 4
		}
		if t.name == declared {
			evidence += 2
		}
		if slices.ContainsFunc(t.signs, p.Exists) {
			evidence++
		}
		if evidence > best {
			best, used, lock = evidence, t, ""
			if found >= 0 {
				lock = t.locks[found]
			}
		}
	}
	return used, lock
}

func readGraph(ctx context.Context, p *deps.Project) (*deps.Graph, error) {
	root, _, err := readManifest(p, ".")
	if err != nil {
		return nil, err
	}
	t, lock := findTool(p, root)
	fetch := t.name + " install"

	var graph *deps.Graph
	if lock != "" && t.read != nil {
		_, err = p.Read(lock, func(text string) (err error) {
			graph, err = t.read(ctx, p, root, text)
			return err
		})
	} else {
		graph, err = readModules(ctx, p, root)
		if errors.Is(err, errNotInstalled) {
			return nil, fmt.Errorf("%s, and %w: run %q. The manifest has the ranges that the project asks for", whyNoLock(lock), err, fetch)
		}
	}
	if err != nil {
		return nil, err
	}
	if graph == nil {
		return nil, fmt.Errorf("%s was removed while it was read", lock)
	}

	graph.Fetch = fetch
	for _, other := range tools {
		if i := slices.IndexFunc(other.locks, p.Exists); i >= 0 && (other != t || t.read == nil) {
			graph.Note = joinNotes(graph.Note, other.locks[i]+" is not read")
		}
	}
	if missing := unlocked(root, graph); len(missing) > 0 {
		graph.Note = joinNotes(graph.Note, fmt.Sprintf("%s also asks for %s: run %q", manifestFile, strings.Join(missing, ", "), fetch))
	}
	return graph, nil
}

func whyNoLock(unread string) string {
	if unread != "" {
		return unread + " is not read"
	}
	return "there is no lock file"
}

// unlocked returns the first few names that the project needs and the graph lacks.
func unlocked(root *manifest, graph *deps.Graph) []string {
	met := map[string]bool{}
	for _, edge := range graph.Self.Requires {
		met[edge.Name] = met[edge.Name] || edge.To != nil
	}
	var names []string
	for _, edge := range root.edges(true) {
		if met[edge.Name] || edge.Optional || edge.Peer {
			continue
		}
		if len(names) == 10 {
			return append(names, "others")
		}
		names = append(names, edge.Name)
	}
	return names
}

func joinNotes(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "; " + b
}
