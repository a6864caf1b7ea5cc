package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	caseExpr  = flag.String("case", "", "in the tables stdio, http and worst, only the rows that match this `regexp`")
	memoryCap = flag.Int("cap", 1024, "in the table worst, the `MiB` of memory past which the server dies")
	binary    = flag.String("binary", "", "in the table worst, the mcpres `binary` to run, in place of this checkout's")
)

// The target: so many of the worst requests at once stay under this much memory,
// and the server is idle this soon after its last reply or a cancellation.
const (
	worstRequests = 64
	peakTarget    = 768 << 20
	idleTarget    = 2 * time.Second
)

var errMissed = errors.New("missed the target")

// benchWorst sends each kind of costly request to the real binary, which is
// started afresh for each row. It needs Linux.
func benchWorst() error {
	wanted, err := regexp.Compile(*caseExpr)
	if err != nil {
		return err
	}
	tmp, err := os.MkdirTemp("", "mcpres-worst")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tmp)
	if *binary == "" {
		*binary = filepath.Join(tmp, "mcpres")
		build := exec.Command("go", "build", "-o", *binary, "./examples/mcpres")
		// The stacks of C threads would count against the cap, used or not.
		build.Dir, build.Stderr, build.Env = "../../..", os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
		if err := build.Run(); err != nil {
			return err
		}
	}

	fmt.Printf("%d at once, capped at %d MiB. The target is a peak under %d MiB, and idle within %v.\n", worstRequests, *memoryCap, peakTarget>>20, idleTarget)
	var errs []error
	ran := false
	for _, c := range worstCases {
		for _, transport := range []string{"stdio", "http"} {
			name := transport + " " + c.name
			if !wanted.MatchString(name) || cmp.Or(c.only, transport) != transport {
				continue
			}
			ran = true
			dir, err := c.folder.create(tmp)
			if err != nil {
				return err
			}
			fmt.Printf("  %-52s", name)
			err = c.run(transport, dir)
			if err != nil && !errors.Is(err, errMissed) {
				fmt.Printf("FAILED: %.200s\n", err)
			}
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	if !ran {
		return fmt.Errorf("no row matches %q", *caseExpr)
	}
	return errors.Join(errs...)
}

// run prints one row. It returns an error if the server dies, answers wrongly or
// misses the target.
func (c worstCase) run(transport, dir string) error {
	server, err := startCapped(transport, dir, c.folder.groups)
	if err != nil {
		return err
	}
	defer server.stop()

	requests := make([]request, scaled(max(c.count, worstRequests), 3))
	for i := range requests {
		requests[i] = c.request(i)
	}
	start := time.Now()
	var replies []string
	if c.cancels {
		server.sendAndCancel(requests)
	} else {
		replies, err = server.exchange(requests, func() {
			if c.collectsLate {
				server.waitUntilIdle()
			}
		})
	}
	if err != nil {
		return server.explain(err)
	}
	took := time.Since(start)
	if c.saves != "" {
		if err := appendSpace(filepath.Join(dir, c.saves)); err != nil {
			return err
		}
	}
	idleAfter := server.waitUntilIdle()
	peak, err := server.peakMemory()
	if err != nil {
		return server.explain(err)
	}

	met := peak < cmp.Or(c.peak, peakTarget) && idleAfter <= idleTarget
	fmt.Printf("%4d MiB, idle after %3.1f s, all answered in %4.1f s: %s (%s)\n", peak>>20, idleAfter.Seconds(), took.Seconds(), verdict(met), summarize(replies))
	// A refusal for want of room is allowed, but some must get the expected answer.
	if !c.cancels && !slices.ContainsFunc(replies, regexp.MustCompile(c.want).MatchString) {
		return fmt.Errorf("no reply matches %s: %s", c.want, replies[0])
	}
	if !met && !*once {
		return errMissed
	}
	return nil
}

func appendSpace(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, ' '), 0o644)
}

// scaled returns full, or brief under -once.
func scaled(full, brief int) int {
	if *once {
		return brief
	}
	return full
}

var (
	errorMessage = regexp.MustCompile(`"error":\{"code":-?\d+,"message":"([^"]{0,70})`)
	digits       = regexp.MustCompile(`\d+`)
)

// summarize counts the replies by kind, as in "60 results; 4 of: too large".
func summarize(replies []string) string {
	counts := map[string]int{}
	for _, reply := range replies {
		kind := "results"
		if m := errorMessage.FindStringSubmatch(digits.ReplaceAllString(reply, "0")); m != nil {
			kind = "of: " + strings.ReplaceAll(m[1], "0", "N")
		} else if !strings.Contains(reply, `"result"`) {
			kind = fmt.Sprintf("of: %.70s", reply)
		}
		counts[kind]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[kind], " ", kind))
	}
	return strings.Join(parts, "; ")
}
