// Package refdata finds the reference test data, which is kept outside the
// repository in ../shared/testdata.
package refdata

import (
	"os"
	"path/filepath"
	"testing"
)

// root is found at start-up, since a test may change the working directory.
var root = findRoot()

// findRoot returns the nearest folder above the test's that has the CI scripts.
func findRoot() string {
	dir, _ := os.Getwd() // without one, the data counts as absent
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".ci")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Path returns the path of a file or folder of the reference data. If it is
// absent the test is skipped, or fails when CI=true.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(root, "..", "shared", "testdata", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			tb.Fatalf("reference data: %v", err)
		}
		tb.Skipf("reference data: %v", err)
	}
	return path
}
