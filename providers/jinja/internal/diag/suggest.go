package diag

import (
	"fmt"
	"slices"

	"github.com/mcpres/mcpres/internal/near"
)

// DidYouMean prints as a suggestion of the name, or as nothing if it is empty.
type DidYouMean string

func (name DidYouMean) String() string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %v?", Quote(name))
}

// Guess returns the best guess at what a name that is sure to be wrong meant, or "".
func Guess(name string, valid []string) string {
	guess := near.Names(name, slices.Values(valid), 1)
	// One that only holds the other, as blocktrans holds block, is another word.
	if len(guess) == 0 || max(len(name)-len(guess[0]), len(guess[0])-len(name)) > 2 {
		return ""
	}
	return guess[0]
}
