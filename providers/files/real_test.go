package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/files"
)

// TestRealTrees reads every text file in the folders that match $MCPRES_TREES.
// Nearly all must come through exactly, and each other one be marked as masked.
func TestRealTrees(t *testing.T) {
	dirs := check.Value(filepath.Glob(os.Getenv("MCPRES_TREES")))
	if len(dirs) == 0 {
		t.Skip("set MCPRES_TREES to a glob of repositories")
	}
	for _, dir := range dirs {
		tree := files.New(dir, nil)
		c, mux := connect(t, tree), newMux(t, tree)
		exact, total := 0, 0
		for uri := "file:///?glob=**&limit=10000"; uri != ""; {
			p := readPage(t, c, uri)
			for _, e := range p.Entries {
				res, err := mux.Read(t.Context(), e.URI)
				if strings.HasSuffix(e.URI, "/") || err == nil && res.Contents[0].Blob != nil {
					continue
				}
				total++
				if err != nil {
					t.Logf("refused: %v", err)
					continue
				}
				got, stored := res.Contents[0], string(check.Value(os.ReadFile(filepath.Join(dir, e.Path))))
				switch masks := got.Meta["mcpres/masked"]; {
				case masks != nil:
					t.Logf("%v masked: %s", masks, filepath.Join(dir, e.Path))
				case got.Text == stored:
					exact++
				case strings.HasPrefix(stored, "\uFEFF"), strings.Contains(stored, "\x00"), !strings.Contains(stored, "\n"):
					t.Logf("converted to plain UTF-8: %s", e.Path)
				default:
					t.Errorf("%s is changed, and not marked", e.Path)
				}
			}
			uri = p.Next
		}
		t.Logf("%s: %d of %d are exact (%.1f%%)", dir, exact, total, 100*float64(exact)/float64(total))
		if exact*100 < total*97 {
			t.Errorf("%s: under 97%%", dir)
		}
	}
}
