package near

import (
	"math/rand/v2"
	"testing"
)

func fullDistance(a, b string) int {
	if a == "" || b == "" {
		return len(a) + len(b)
	}
	if a[0] == b[0] {
		return fullDistance(a[1:], b[1:])
	}
	d := min(fullDistance(a[1:], b), fullDistance(a, b[1:]), fullDistance(a[1:], b[1:]))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		d = min(d, fullDistance(a[2:], b[2:]))
	}
	return d + 1
}

func TestDistanceAgreesWithItsDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		w := make([]byte, rng.IntN(8))
		for i := range w {
			w[i] = "abc"[rng.IntN(3)]
		}
		return string(w)
	}
	for range 5000 {
		a, b, limit := word(), word(), rng.IntN(5)
		if got, want := edits(a, b, limit), min(fullDistance(a, b), limit+1); got != want {
			t.Fatalf("edits(%q, %q, %d) = %d, want %d", a, b, limit, got, want)
		}
	}
}
