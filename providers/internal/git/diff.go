// Package git asks the git program for a diff, or for the files that it tracks.
// It writes nothing to the repository and starts none of the programs that a git
// config can name.
package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A Problem is a failure in words that are fit to show to a client.
type Problem string

func (p Problem) Error() string { return string(p) }

// ErrNoWorkTree is the error for a folder that is in no work tree.
const ErrNoWorkTree = Problem("the project is not in a git work tree")

// A Query selects a diff.
type Query struct {
	Base         string   // if set, compare this revision with HEAD; else HEAD with the work tree
	Files        []string // if set, only these files and folders
	MaxTextBytes int
}

// Changes are a diff. All but Text describe the whole of it.
type Changes struct {
	Files                 []File
	Insertions, Deletions int
	Text                  string // whole lines
	Cut                   bool   // Text stops early
}

// A File is a changed file. Status is git's code, such as "M" or "R100".
type File struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

// Diff returns the changes below dir, with paths relative to it.
func Diff(ctx context.Context, dir string, q Query) (*Changes, error) {
	r := newRunner(dir)
	inside, err := r.output(ctx, "rev-parse", "--is-inside-work-tree")
	if err != nil {
		return nil, err
	}
	if inside != "true" {
		return nil, ErrNoWorkTree
	}
	revisions, err := r.revisions(ctx, q.Base)
	if err != nil {
		return nil, err
	}
	repo, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "mcpres-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	isolated, err := repo.isolate(dir, scratch, q.Base == "")
	if err != nil {
		return nil, err
	}
	return isolated.diff(ctx, revisions, q)
}

func (r *runner) diff(ctx context.Context, revisions []string, q Query) (*Changes, error) {
	// One run gives names, counts and text, so the three agree.
	args := []string{
		"diff", "-z", "--raw", "--numstat", "--patch", "--relative", "--find-renames",
		"--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/",
		// To see whether a submodule is dirty, git runs under that submodule's config.
		"--submodule=short", "--ignore-submodules=dirty",
	}
	args = slices.Concat(args, revisions, []string{"--"}, q.Files)
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd, errs := r.command(running, args...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errs.explain(ctx, "diff", err)
	}
	changes, readErr := readChanges(bufio.NewReader(out), q.MaxTextBytes)
	if readErr != nil || changes.Cut {
		stop()
	}
	if err := cmd.Wait(); err != nil && (readErr != nil || !changes.Cut) {
		return nil, errs.explain(ctx, "diff", errors.Join(readErr, err))
	}
	return changes, readErr
}

// revisions returns what to compare, as object names, which cannot be taken
// for options.
func (r *runner) revisions(ctx context.Context, base string) ([]string, error) {
	head, err := r.commit(ctx, "HEAD")
	switch {
	case err != nil:
		return nil, err
	case base == "" && head == "":
		emptyTree, err := r.output(ctx, "hash-object", "-t", "tree", "--stdin")
		return []string{emptyTree}, err
	case base == "":
		return []string{head}, nil
	case head == "":
		return nil, Problem("the repository has no commit yet, so there is nothing to compare with a base")
	}
	from, err := r.commit(ctx, base)
	if err == nil && from == "" {
		err = Problem(fmt.Sprintf("base %.200q is not a branch, tag or commit of the repository", base))
	}
	return []string{from, head}, err
}

// commit returns the object name of a revision, or "" if it is no commit.
func (r *runner) commit(ctx context.Context, revision string) (string, error) {
	if strings.HasPrefix(revision, "-") || strings.ContainsRune(revision, 0) || len(revision) > 4096 {
		return "", nil
	}
	name, err := r.output(ctx, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	var exit *exec.ExitError
	if errors.As(err, &exit) || strings.Trim(name, "0123456789abcdef") != "" {
		return "", nil
	}
	return name, err
}
