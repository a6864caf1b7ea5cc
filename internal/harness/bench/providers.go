package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

// A pairing compares the results of a provider's own benchmarks: each whose
// name holds base, with the one that has other in its place.
type pairing struct{ title, base, other string }

var providerBenchmarks = []struct {
	pkg, bench string
	pairings   []pairing
}{
	{"aam", "Installed", []pairing{
		{"aam://packages/installed: a first read beside a repeated one", "repeated", "first"},
		{"5,000 packages beside 500", "/500/", "/5000/"},
	}},
	{"npm", "Read", []pairing{{"10,000 packages beside 1,000", "/1000/", "/10000/"}}},
	{"air", "RecentTasks", []pairing{{"10,000 tasks beside 1,000", "/1000/", "/10000/"}}},
	{"jinja", "Check", []pairing{
		{"a project's first check beside one after a save", "/saved/", "/first/"},
		{"5,000 pages beside 500", "/500/", "/5000/"},
	}},
	{"jinja", "Read", []pairing{{"a 2 MB template beside one of 200 KB", "/200KB/", "/2MB/"}}},
	{"files", "Folder", []pairing{{"50,000 files beside 5,000", "=5000/", "=50000/"}}},
}

var resultLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op.*\s(\d+) B/op`)

type benchResult struct{ ns, bytes float64 }

func benchProviders() error {
	benchtime := "1s"
	if *once {
		benchtime = "1x"
	}
	for _, b := range providerBenchmarks {
		cmd := exec.Command("go", "test", "-run", "^$", "-bench", "^Benchmark"+b.bench+"$", "-benchmem", "-benchtime", benchtime, "./providers/"+b.pkg)
		cmd.Dir, cmd.Stderr = "../../..", os.Stderr
		out, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		var names []string
		results := map[string]benchResult{}
		for _, m := range resultLine.FindAllStringSubmatch(string(out), -1) {
			ns, _ := strconv.ParseFloat(m[2], 64)
			bytes, _ := strconv.ParseFloat(m[3], 64)
			names, results[m[1]+"/"] = append(names, m[1]+"/"), benchResult{ns, bytes}
		}
		for _, p := range b.pairings {
			if err := p.print(names, results); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p pairing) print(names []string, results map[string]benchResult) error {
	fmt.Println(p.title)
	pairs := 0
	for _, name := range names {
		other, ok := results[strings.Replace(name, p.base, p.other, 1)]
		if base := results[name]; ok && strings.Contains(name, p.base) {
			pairs++
			fmt.Printf("  %-40s %10s and %10s: %6.1fx the time, %5.1fx the memory\n",
				strings.TrimSuffix(name, "/"), duration(base.ns), duration(other.ns), other.ns/base.ns, other.bytes/base.bytes)
		}
	}
	if pairs == 0 {
		return fmt.Errorf("no benchmarks pair up as %q and %q", p.base, p.other)
	}
	return nil
}
