package near

// edits returns the number of single-byte insertions, deletions,
// replacements and swaps of neighbours that turn a into b, or limit+1 if that
// is more than limit. It takes time proportional to limit times the length.
func edits(a, b string, limit int) int {
	over := limit + 1
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b)-len(a) > limit {
		return over
	}
	for a != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	var small [3 * 64]int
	cells, n := small[:], len(b)+1
	if 3*n > len(cells) {
		cells = make([]int, 3*n)
	}
	older, old, row := cells[:n], cells[n:2*n], cells[2*n:3*n]
	for j := range old {
		old[j] = j
	}
	for i := 1; i <= len(a); i++ {
		// Cells further than limit from the diagonal cannot be on a short path.
		first, last := max(1, i-limit), min(len(b), i+limit)
		row[first-1] = min(i, over)
		best := row[first-1]
		for j := first; j <= last; j++ {
			d := old[j-1]
			if a[i-1] != b[j-1] {
				d = 1 + min(d, old[j], row[j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d = min(d, older[j-2]+1)
				}
			}
			row[j], best = d, min(best, d)
		}
		if best > limit {
			return over
		}
		if last < len(b) {
			row[last+1] = over
		}
		older, old, row = old, row, older
	}
	return min(old[len(b)], over)
}
