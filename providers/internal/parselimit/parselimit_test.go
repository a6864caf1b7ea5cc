package parselimit

import (
	"context"
	"errors"
	"testing"
)

func TestOnlyLargeWorkWaits(t *testing.T) {
	done, err := Take(t.Context(), true)
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Take(ended, true); !errors.Is(err, context.Canceled) {
		t.Errorf("a second large one got %v", err)
	}
	if _, err := Take(ended, false); err != nil {
		t.Errorf("a small one got %v", err)
	}
	done()
	if done, err = Take(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	done()
}
