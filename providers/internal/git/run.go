package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A runner runs git in one folder. Until it is isolated it sees the repository's
// config, and is only for rev-parse, config, ls-files and hash-object, which run no hooks.
type runner struct {
	dir  string
	args []string // before the subcommand
	env  []string

	partialClone bool // The repository may lack objects.
}

func newRunner(dir string) *runner {
	env := slices.DeleteFunc(os.Environ(), redirectsGit)
	return &runner{
		dir: dir,
		args: []string{
			"--no-pager", "--literal-pathspecs",
			// A revision such as :name makes rev-parse read the index, which asks the
			// monitor. To older versions, "false" would be a program's name.
			"-c", "core.fsmonitor=",
			"-c", "core.quotePath=false",
			"-c", "diff.autoRefreshIndex=true", // or files that were only touched count as changed
		},
		// A partial clone would fetch what it lacks, through programs of its choosing.
		env: append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "LC_ALL=C"),
	}
}

// redirectsGit reports whether an inherited variable could point git at
// another repository or change its output, as those set inside a hook do.
func redirectsGit(variable string) bool {
	name, ok := strings.CutPrefix(strings.ToUpper(variable), "GIT_")
	keep := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return ok && !slices.ContainsFunc([]string{"CONFIG_", "EXEC_PATH=", "CEILING_DIRECTORIES=", "DISCOVERY_"}, keep)
}

// withoutVariables drops the variables that start with any of the prefixes.
func withoutVariables(env []string, prefixes ...string) []string {
	return slices.DeleteFunc(env, func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(variable), prefix) })
	})
}

func (r *runner) command(ctx context.Context, args ...string) (*exec.Cmd, *stderr) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(r.args, args)...)
	errs := &stderr{partialClone: r.partialClone}
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = r.dir, r.env, errs, time.Second
	return cmd, errs
}

// output runs a command that prints little.
func (r *runner) output(ctx context.Context, args ...string) (string, error) {
	cmd, errs := r.command(ctx, args...)
	out, err := cmd.Output()
	if err != nil {
		return "", errs.explain(ctx, args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// stderr keeps the end of what git complains about.
type stderr struct {
	text         []byte
	partialClone bool
}

func (s *stderr) Write(p []byte) (int, error) {
	s.text = append(s.text, p...)
	s.text = s.text[max(0, len(s.text)-4096):]
	return len(p), nil
}

// explain turns the common failures into Problems. Git's own words can hold
// absolute paths, so the others are for the log.
func (s *stderr) explain(ctx context.Context, subcommand string, err error) error {
	has := func(text string) bool { return bytes.Contains(s.text, []byte(text)) }
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return Problem("git is not installed, or not on the server's PATH")
	case has("not a git repository"), has("must be run in a work tree"):
		return ErrNoWorkTree
	case has("dubious ownership"), has("unsafe repository"):
		return Problem("git refuses the repository because another user owns it; see safe.directory in git's manual")
	case has("bad config"), has("bad boolean config"), has("bad numeric config"):
		return Problem(`git cannot read its configuration; run "git status" in the project to see why`)
	case has("promisor remote"), has("lazy fetching disabled"), s.partialClone && (has("unable to read") || has("bad object")):
		return Problem("the repository is a partial clone that lacks objects for this diff; fetch them first")
	}
	return fmt.Errorf("git %s: %w: %s", subcommand, err, bytes.TrimSpace(s.text))
}
