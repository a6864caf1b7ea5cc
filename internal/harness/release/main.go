// Release checks that today's mcpres binary answers as the last release's does,
// and opens the files that the release wrote. .ci/checks/release.sh runs it.
//
// Today's answers may have more keys and list entries, and more text at the end
// of a description or an error. Any other difference fails the check, unless
// corrections.go lists it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

var (
	oldBinary = flag.String("old", "", "the release's mcpres `binary`")
	newBinary = flag.String("new", "", "today's mcpres `binary`")
	demoDir   = flag.String("demo", "", "the release's examples/mcpres/demo `folder`")
	sharedDir = flag.String("testdata", "", "the `folder` of reference data")
)

var versions = []string{"2025-11-25", "2026-07-28"}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *oldBinary == "" || *newBinary == "" || *demoDir == "" || *sharedDir == "" {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	tmp, err := os.MkdirTemp("", "mcpres-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tmp)

	r := report{corrected: map[*correction]int{}, printed: map[string]bool{}}
	for _, f := range fixtures {
		w, err := f.create(filepath.Join(tmp, f.name))
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		for _, version := range versions {
			if err := r.compare(w, version, f.survey); err != nil {
				return fmt.Errorf("%s, %s: %w", f.name, version, err)
			}
		}
	}
	if err := r.compareWrites(filepath.Join(tmp, "writes")); err != nil {
		return fmt.Errorf("AIR's writes: %w", err)
	}
	return r.finish()
}

// A report collects the differences between the two binaries.
type report struct {
	failures  int
	corrected map[*correction]int // how often each was needed
	printed   map[string]bool     // Many requests may show one difference.
}

// compare asks the release whatever ask chooses, and then asks today's binary the same.
func (r *report) compare(w *workspace, version string, ask func(*client)) error {
	old, err := w.record(*oldBinary, version, ask)
	if err != nil {
		return err
	}
	today, err := w.record(*newBinary, version, func(c *client) {
		for _, e := range old {
			c.ask(e.method, e.params)
		}
	})
	if err != nil {
		return err
	}
	r.compareExchanges(w, version, old, today)
	return nil
}

func (r *report) compareExchanges(w *workspace, version string, old, today []exchange) {
	before := r.failures
	for i, e := range old {
		result, _ := e.answer["result"].(object)
		c := comparison{shapeOnly: w.live, isError: result["isError"] == true}
		c.compare("", e.answer, today[i].answer)
		for _, d := range c.differences {
			r.note(fmt.Sprintf("%s %s %s", w.name, version, e), d)
		}
	}
	if r.failures == before {
		fmt.Printf("ok   %s %s: %d answers\n", w.name, version, len(old))
	}
}

func (r *report) note(request string, d difference) {
	if c := findCorrection(request, d); c != nil {
		r.corrected[c]++
		return
	}
	r.failures++
	if !r.printed[d.String()] {
		r.printed[d.String()] = true
		fmt.Printf("FAIL %s\n     %s\n", request, d)
	}
}

func (r *report) finish() error {
	for _, c := range corrections {
		if r.corrected[c] == 0 {
			r.failures++
			fmt.Printf("FAIL this correction is not needed, so remove it: %s\n", c.reason)
			continue
		}
		fmt.Printf("note %d differences allowed: %s\n", r.corrected[c], c.reason)
	}
	if r.failures > 0 {
		return fmt.Errorf("%d differences from the release. If one corrects a wrong result, list it in corrections.go", r.failures)
	}
	return nil
}
