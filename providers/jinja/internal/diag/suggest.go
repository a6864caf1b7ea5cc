package diag

import (
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/internal/editdist"
)

// A Suggestion prints as "; did you mean ...?" if Name is a near miss of one of
// Known, and otherwise as nothing. The search is made only for a finding that
// is kept.
//
// A near miss is one slip of the hand away, or two in a long name. So "uper" is
// one of "upper", but "date" is none of "safe".
type Suggestion struct {
	Name  string
	Known []string

	// Loose allows two slips in a short name too, for a list of all valid names.
	Loose bool
}

// Nearest returns the first of the nearest known names, or "".
func (s Suggestion) Nearest() string {
	const longName = 10
	best, limit := "", min(1, len(s.Name)/2)
	if s.Loose || len(s.Name) >= longName {
		limit = min(2, len(s.Name)/2)
	}
	for _, known := range s.Known {
		d := editdist.Distance(s.Name, known, limit)
		if d > 0 && d <= limit && (s.Loose || isSlip(s.Name, known)) {
			best, limit = known, d-1
		}
	}
	return best
}

// isSlip reports whether two close names are likely to be one name. Those that
// end in different numbers are not, nor are very short ones with another letter.
func isSlip(a, b string) bool {
	const digits = "0123456789"
	if strings.TrimRight(a, digits) == strings.TrimRight(b, digits) {
		return false
	}
	if len(a) > 3 || len(a) != len(b) {
		return true
	}
	return strings.Trim(a, b) == "" && strings.Trim(b, a) == "" // the same letters, swapped
}

func (s Suggestion) String() string { return DidYouMean(s.Nearest()).String() }

// DidYouMean prints as a suggestion of the name, or as nothing if it is empty.
type DidYouMean string

func (name DidYouMean) String() string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %v?", Quote(name))
}
