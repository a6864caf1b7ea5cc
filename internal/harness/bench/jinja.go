package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2"
	gonjaexec "github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/mcpres/mcpres/internal/jinja/diag"
	"github.com/mcpres/mcpres/internal/jinja/parser"
)

// oneTemplate is a gonja loader in which every other template is empty, so that
// only this one is parsed.
type oneTemplate string

const templateName = "this"

func (t oneTemplate) Read(name string) (io.Reader, error) {
	if name != templateName {
		t = ""
	}
	return strings.NewReader(string(t)), nil
}

func (t oneTemplate) Resolve(name string) (string, error)    { return name, nil }
func (t oneTemplate) Inherit(string) (loaders.Loader, error) { return t, nil }

func parseWithGonja(source string) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("gonja: %v", p)
		}
	}()
	_, err = gonjaexec.NewTemplate(templateName, gonja.DefaultConfig, oneTemplate(source), gonja.DefaultEnvironment)
	return err
}

func parseWithOurs(source string) error {
	_, findings, err := parser.Parse(source, parser.Options{})
	if err == nil && findings.Count(diag.Error) > 0 {
		return errors.New("syntax error")
	}
	return err
}

const timeInPython = `
import sys, time, jinja2
env = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n"])
sources: list[str] = sys.stdin.buffer.read().decode().split("\0")
for _ in range(int(sys.argv[1])):
    start = time.perf_counter_ns()
    for source in sources:
        env.parse(source)
    print(time.perf_counter_ns() - start)
`

// pythonNanos returns Jinja's median time for all of the sources.
func pythonNanos(sources []string) (float64, error) {
	rounds := 5
	if *once {
		rounds = 1
	}
	cmd := exec.Command("/usr/bin/python3", "-c", timeInPython, strconv.Itoa(rounds))
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(sources, "\x00")), &stderr
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("running Debian's python3-jinja2: %w\n%s", err, &stderr)
	}
	took := make([]float64, rounds)
	for i, line := range strings.Fields(string(out)) {
		if took[i], err = strconv.ParseFloat(line, 64); err != nil {
			return 0, err
		}
	}
	return median(took), nil
}

// readCorpus returns the real templates that both Go parsers accept, and how
// many there are in all.
func readCorpus() (sources []string, all int, err error) {
	fetch := exec.Command("bash", "../../../.ci/jinja-corpus.sh")
	fetch.Stderr = os.Stderr
	dir, err := fetch.Output()
	if err != nil {
		return nil, 0, err
	}
	err = filepath.WalkDir(strings.TrimSpace(string(dir)), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if all++; parseWithOurs(string(data)) == nil && parseWithGonja(string(data)) == nil {
			sources = append(sources, string(data))
		}
		return err
	})
	if err == nil && len(sources) == 0 {
		err = errors.New("no template in the corpus parses")
	}
	return sources, all, err
}

func benchJinja() error {
	sources, all, err := readCorpus()
	if err != nil {
		return err
	}
	parsing := func(name string, parse func(string) error) *contender {
		return each(name, func(int) (err error) {
			for _, source := range sources {
				err = errors.Join(err, parse(source))
			}
			return err
		})
	}
	ours, peer := parsing("mcpres", parseWithOurs), parsing("gonja", parseWithGonja)
	if err := race(ours, peer); err != nil {
		return err
	}
	python := &contender{name: "Python Jinja"}
	if python.ns, err = pythonNanos(sources); err != nil {
		return err
	}
	size := float64(len(strings.Join(sources, "")))
	fmt.Printf("parsing the %d of %d real templates that gonja also accepts, %.0f KB\n", len(sources), all, size/1e3)
	for _, c := range []*contender{ours, peer, python} {
		fmt.Printf("  %-34s %7.1f MB/s %8.1fx the time\n", c.name, size/c.ns*1e3, c.ns/ours.ns)
	}
	return nil
}
