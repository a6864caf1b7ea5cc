package aam

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/kit"
	"github.com/mcpres/mcpres/resources"
)

// A clone is the place of a source's checkout, which need not exist.
type clone struct {
	source
	dir   string
	label string // dir, as errors name it
}

// cloneOf returns nil if no source has the id, or its URL names no repository.
func (w *Workspace) cloneOf(ctx context.Context, id string) (*clone, error) {
	s, err := w.settings(ctx)
	if err != nil {
		return nil, err
	}
	i := sourceIndex(s.Sources, id)
	if i < 0 || w.home == "" {
		return nil, nil
	}
	folder, ok := cloneFolder(s.Sources[i].URL)
	if !ok {
		return nil, nil
	}
	folder = clonesDir + "/" + folder
	return &clone{source: s.Sources[i], dir: w.inHome(folder), label: homeLabel + folder}, nil
}

// repoForms find the host, owner and repository in a source's URL.
var repoForms = []*regexp.Regexp{
	regexp.MustCompile(`^[\w+]+://(?:[^/]*@)?([^/@]+)/([^/]+)/([^/@#?]+)`), // https://host/owner/repo/tree/main
	regexp.MustCompile(`^[^/@]+@([^/@:]+):/?([^/]+)/([^/@#?]+)`),           // git@host:owner/repo.git
	regexp.MustCompile(`^()([\w.-]+)/([\w.-]+)(?:[@#:]|/?$)`),              // owner/repo@ref:path, on GitHub
}

// cloneFolder returns host/owner/repo.
func cloneFolder(url string) (string, bool) {
	for _, form := range repoForms {
		if m := form.FindStringSubmatch(strings.TrimSpace(url)); m != nil {
			folder := cmp.Or(m[1], "github.com") + "/" + m[2] + "/" + strings.TrimSuffix(m[3], ".git")
			_, err := filepath.Localize(folder) // It refuses "..", and whatever else could leave the cache.
			return folder, err == nil
		}
	}
	return "", false
}

// exists reports whether the source is cloned. A folder with no .git is what a
// failed clone leaves.
func (c *clone) exists() (bool, error) {
	_, err := kit.NewFolder(c.dir, nil).Own(".git").Stat(".git")
	if err == nil || isMissing(err) {
		return err == nil, nil
	}
	return false, c.explain(err)
}

// explain names the clone in an error from reading it.
func (c *clone) explain(err error) error {
	var reading *confine.Error
	if !errors.As(err, &reading) {
		return err
	}
	return forClient(&confine.Error{Name: path.Join(c.label, reading.Name), Err: reading.Err})
}

var isCommit = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`).MatchString

// head returns the commit that is checked out.
func (c *clone) head(ctx context.Context) (string, error) {
	// Reading HEAD first also keeps git from hanging on a FIFO. It is missing
	// if .git is a file that points elsewhere.
	data, err := kit.NewFolder(c.dir, &kit.FolderOptions{MaxFileBytes: 4096}).Own(".git", ".git/HEAD").ReadFile(ctx, ".git/HEAD")
	if err != nil && !isMissing(err) {
		return "", c.explain(err)
	}
	if detached := strings.TrimSpace(string(data)); isCommit(detached) {
		return detached, nil
	}
	// With --git-dir, a broken clone cannot answer for a repository above it.
	cmd := exec.CommandContext(ctx, "git", "--git-dir=.git", "rev-parse", "--verify", "--quiet", "HEAD")
	cmd.Dir, cmd.WaitDelay = c.dir, time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	out, err := cmd.Output()
	commit := strings.TrimSpace(string(out))
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", resources.Failf("%s: reading its commit needs git, which is not installed", c.label)
	case err != nil || !isCommit(commit):
		return "", resources.Failf("%s: git finds no commit at HEAD; run aam source update", c.label)
	}
	return commit, nil
}
