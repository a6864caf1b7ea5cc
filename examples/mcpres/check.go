package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"github.com/mcpres/mcpres/providers/jinja"
	"github.com/mcpres/mcpres/providers/templates"
	"github.com/mcpres/mcpres/resources"
)

// checkFlags are the flags of the check command.
type checkFlags struct {
	severity string
	code     string
}

var checkCommand = command{
	name:       "check",
	takesPaths: true,
	summary:    "report the mistakes in Jinja templates",
	help: `Check the Jinja templates of the workspace, or those under the given files,
folders and globs, and print each finding as

  path:line:column: severity: message [code]

It then counts the files that it did not check, such as those in another
template language. The exit status is 1 if there is an error or a warning, and 2
if the check could not be made.

Examples:
  mcpres check
  mcpres check -dir path/to/project -severity info templates/`,
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.BoolVar(&s.json, "json", false, "print one JSON object instead of lines")
		fs.StringVar(&s.findings.severity, "severity", "warning", "the least `severity` to print: error, warning or info")
		fs.StringVar(&s.findings.code, "code", "", "report only the findings with this `code`")
	},
	run: runCheck,
}

func runCheck(ctx context.Context, s *settings) error {
	// The program is about to exit, so spare it most of the garbage collection.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	return withWorkspace(s, func(w *workspace) error {
		report, err := checkPaths(ctx, w)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return usageError{err}
		}
		if err := printReport(report, s.json); err != nil && !errors.Is(err, syscall.EPIPE) {
			return err
		}
		printNotChecked(report)
		if sum := report.Summary; sum.Errors+sum.Warnings > 0 {
			return fmt.Errorf("errors: %d, warnings: %d, files checked: %d", sum.Errors, sum.Warnings, report.Files)
		}
		return nil
	})
}

func checkPaths(ctx context.Context, w *workspace) (templates.Report, error) {
	paths, err := w.pathsFromRoot()
	if err != nil {
		return templates.Report{}, err
	}
	src := w.jinja()
	for i, name := range paths {
		info, err := os.Stat(filepath.Join(w.root(), name))
		if err != nil && !strings.ContainsAny(name, "*?[{") {
			return templates.Report{}, fmt.Errorf("%s: no such file or folder", w.paths[i])
		}
		// A file that is named must not be passed over in silence.
		if err == nil && !info.IsDir() {
			if err := checkIsListed(ctx, src, name); err != nil {
				return templates.Report{}, err
			}
		}
	}
	return templates.Check(ctx, src, templates.Query{Severity: templates.Severity(w.findings.severity), Code: w.findings.code, Paths: paths})
}

// printNotChecked keeps a clean result from passing for a look at every file.
func printNotChecked(report templates.Report) {
	for _, reason := range slices.Sorted(maps.Keys(report.NotChecked)) {
		fmt.Fprintf(os.Stderr, "mcpres: not checked (%d): %s\n", report.NotChecked[reason], oneLine(reason))
	}
	switch {
	case report.Files > 0:
	case len(report.NotChecked) > 0:
		fmt.Fprintln(os.Stderr, "mcpres: no template was checked; -severity info says why, for each file")
	default:
		fmt.Fprintln(os.Stderr, "mcpres: found no template to check; -jinja-ext sets the file endings")
	}
}

// checkIsListed says why a check would leave a file out, if it would.
func checkIsListed(ctx context.Context, src *jinja.Workspace, name string) error {
	listed := false
	err := src.Checked(ctx, name, func(path string) bool {
		listed = path == name
		return false
	})
	if listed || err != nil {
		return err
	}
	if _, err := src.Diagnostics(ctx, name); errors.As(err, new(*resources.Error)) && strings.Contains(err.Error(), name) {
		return err
	}
	return fmt.Errorf("%s is not a template that can be checked", name)
}

// pathsFromRoot returns the arguments as paths from the workspace's folder. With
// no -dir, one argument that lies outside the working directory gives the folder.
func (w *workspace) pathsFromRoot() ([]string, error) {
	root, err := filepath.Abs(w.root())
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, argument := range w.paths {
		full := argument
		if !filepath.IsAbs(full) {
			full = filepath.Join(root, argument)
		}
		name, err := filepath.Rel(root, full)
		if err != nil || !filepath.IsLocal(name) {
			if w.project != "" || len(w.paths) > 1 {
				return nil, fmt.Errorf("%s is outside the workspace; give -dir a folder that holds it", argument)
			}
			w.project, name = full, "."
			if info, err := os.Stat(full); err != nil || !info.IsDir() {
				w.project, name = filepath.Dir(full), filepath.Base(full)
			}
		}
		paths = append(paths, filepath.ToSlash(name))
	}
	return paths, nil
}

func printReport(report templates.Report, asJSON bool) error {
	out := bufio.NewWriter(os.Stdout)
	if asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return errors.Join(encoder.Encode(report), out.Flush())
	}
	for _, d := range report.Diagnostics {
		fmt.Fprintf(out, "%s:%d:%d: %s: %s [%s]\n", oneLine(d.Path), d.Span.Line, d.Span.Column, d.Severity, oneLine(d.Message), d.Code)
	}
	return out.Flush()
}

// oneLine quotes text that has control characters, so that a finding stays on
// one line and cannot drive the terminal.
func oneLine(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
