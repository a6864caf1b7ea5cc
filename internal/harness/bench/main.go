// Bench measures mcpres beside its peers, in one run, and prints the ratios.
// docs/performance.md says what each table measures.
//
//	go run . [-run REGEXP] [-once]
//	go run . -run worst -case '^http.*template'
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"
)

var once = flag.Bool("once", false, "run everything briefly, to see that it works; the figures mean nothing")

var tables = []struct {
	name string
	run  func() error
}{
	{"match", benchMatch},
	{"growth", benchGrowth},
	{"stdio", func() error { return benchWire("stdio") }},
	{"http", func() error { return benchWire("http") }},
	{"fanout", benchFanout},
	{"jinja", benchJinja},
	{"jinja-check", benchJinjaCheck},
	{"grep", benchGrep},
	{"files", benchFiles},
	{"providers", benchProviders},
	{"load", runLoad},
	{"worst", benchWorst},
}

func main() {
	log.SetFlags(0)
	var names []string
	for _, t := range tables {
		names = append(names, t.name)
	}
	run := flag.String("run", "", "only the tables whose name matches this `regexp`: "+strings.Join(names, ", "))
	child := flag.String("serve", "", "be a server for the stdio and http tables (internal)")
	profile := flag.String("profile", "", "write CPU profiles, of this process and of each server, to files with this `prefix`")
	flag.Parse()
	if err := profiled(*profile, *child, func() error {
		if *child != "" {
			return serveChild(*child)
		}
		return runTables(*run)
	}); err != nil {
		log.Fatal(err)
	}
}

func runTables(expr string) error {
	wanted, err := regexp.Compile(expr)
	if err != nil {
		return err
	}
	fmt.Printf("%s %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	ran := false
	for _, t := range tables {
		if wanted.MatchString(t.name) {
			ran = true
			fmt.Printf("\n== %s\n", t.name)
			start := time.Now()
			if err := t.run(); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			fmt.Printf("(%s took %v)\n", t.name, time.Since(start).Round(time.Second))
		}
	}
	if !ran {
		return fmt.Errorf("no table matches %q", expr)
	}
	return nil
}

func profiled(prefix, name string, f func() error) error {
	if prefix == "" {
		return f()
	}
	file, err := os.Create(prefix + name + ".prof")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return f()
}
