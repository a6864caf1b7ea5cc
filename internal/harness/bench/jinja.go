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

// timeInPython reads templates with a NUL between them. It prints the indexes of
// those that Jinja accepts, then the time of each round of parsing them.
const timeInPython = `
import sys, time, jinja2
env = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n"])
sources: list[str] = []
for i, source in enumerate(sys.stdin.buffer.read().decode().split("\0")):
    try:
        env.parse(source)
    except jinja2.TemplateSyntaxError:
        continue
    sources.append(source)
    print(i, end=" ")
print()
for _ in range(int(sys.argv[1])):
    start = time.perf_counter_ns()
    for source in sources:
        env.parse(source)
    print(time.perf_counter_ns() - start)
`

// parseInPython returns the sources that Jinja accepts, and its median time for
// all of them.
func parseInPython(sources []string) (accepted []string, nanos float64, err error) {
	rounds := 3
	if *once {
		rounds = 1
	}
	cmd := exec.Command("/usr/bin/python3", "-c", timeInPython, strconv.Itoa(rounds))
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(sources, "\x00")), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("running Debian's python3-jinja2: %w\n%s", err, &stderr)
	}
	indexes, times, _ := strings.Cut(string(out), "\n")
	for _, field := range strings.Fields(indexes) {
		i, err := strconv.Atoi(field)
		if err != nil {
			return nil, 0, err
		}
		accepted = append(accepted, sources[i])
	}
	took := make([]float64, rounds)
	for i, line := range strings.Fields(times) {
		if took[i], err = strconv.ParseFloat(line, 64); err != nil {
			return nil, 0, err
		}
	}
	return accepted, median(took), nil
}

// parseInGo returns the time that our parser takes for all of the sources. The
// parser is internal to its provider, so this runs the parser's own benchmark.
func parseInGo(sources []string) (nanos float64, err error) {
	dir, err := os.MkdirTemp("", "jinja-bench")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	for i, source := range sources {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), []byte(source), 0o600); err != nil {
			return 0, err
		}
	}
	benchtime := "3s"
	if *once {
		benchtime = "1x"
	}
	cmd := exec.Command("go", "test", "-run", "^$", "-bench", "^BenchmarkParseCorpus$", "-benchtime", benchtime, "./providers/jinja/internal/parser")
	cmd.Dir, cmd.Stderr = "../../..", os.Stderr
	cmd.Env = append(os.Environ(), "MCPRES_JINJA_CORPUS="+dir)
	out, err := cmd.Output()
	result := resultLine.FindSubmatch(out)
	if err != nil || result == nil {
		return 0, errors.Join(fmt.Errorf("the parser's benchmark gave no result:\n%s", out), err)
	}
	return strconv.ParseFloat(string(result[2]), 64)
}

// fetchFolder runs one of the scripts that fetch real templates, and returns their folder.
func fetchFolder(script string) (string, error) {
	fetch := exec.Command("bash", "../../../.ci/"+script)
	fetch.Stderr = os.Stderr
	dir, err := fetch.Output()
	return strings.TrimSpace(string(dir)), err
}

// readCorpus returns the real templates that gonja accepts, and how many there
// are in all.
func readCorpus() (sources []string, all int, err error) {
	dir, err := fetchFolder("jinja-corpus.sh")
	if err != nil {
		return nil, 0, err
	}
	err = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		all++
		data, err := os.ReadFile(path)
		if parseWithGonja(string(data)) == nil {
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
	ours, python := &contender{name: "mcpres"}, &contender{name: "Python Jinja"}
	if sources, python.ns, err = parseInPython(sources); err != nil {
		return err
	}
	if ours.ns, err = parseInGo(sources); err != nil {
		return err
	}
	peer := each("gonja", func(int) (err error) {
		for _, source := range sources {
			err = errors.Join(err, parseWithGonja(source))
		}
		return err
	})
	if err := race(peer); err != nil {
		return err
	}
	size := float64(len(strings.Join(sources, "")))
	fmt.Printf("parsing the %d of %d real templates that gonja also accepts, %.0f KB\n", len(sources), all, size/1e3)
	for _, c := range []*contender{ours, peer, python} {
		fmt.Printf("  %-34s %7.1f MB/s %8.1fx the time\n", c.name, size/c.ns*1e3, c.ns/ours.ns)
	}
	return nil
}
