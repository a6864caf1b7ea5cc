package near

import (
	"slices"
	"testing"
)

func TestNames(t *testing.T) {
	names := []string{"README.md", "docs/readme.md", "docs/routing.md", "docs/reading.md", "go.mod", "x", "go.mod"}
	for asked, want := range map[string][]string{
		"READM.md":        {"README.md"},
		"readme.md":       {"README.md"},
		"x/readme.md":     {"README.md", "docs/readme.md"},
		"docs/reading.m":  {"docs/reading.md"},
		"old/routing.txt": nil,
		"lib/routing.md":  {"docs/routing.md"},
		"go.mdo":          {"go.mod"},
		"go.mod":          nil,
		"y":               nil,
	} {
		if got := Names(asked, slices.Values(names), 2); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", asked, got, want)
		}
	}
}

func TestSlip(t *testing.T) {
	known := []string{"upper", "safe", "sha1", "map", "capitalize"}
	for name, want := range map[string]string{
		"uper": "upper", "upper": "", "date": "", "sha2": "", "max": "", "mpa": "map", "capitolise": "capitalize",
	} {
		if got := Slip(name, known...); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
