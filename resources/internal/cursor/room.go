package cursor

import (
	"cmp"
	"encoding/json"
	"slices"
)

// Room is what a page can still hold.
type Room struct {
	Entries, Bytes int
	taken          int
}

// Take makes room for an entry, and reports whether it fits.
func (r *Room) Take(entry any) bool {
	r.Bytes -= Size(entry)
	r.taken++
	return r.taken <= r.Entries && r.Bytes >= 0
}

// Hopeless reports whether the entry that did not fit was the first, in which
// case paging could never end.
func (r *Room) Hopeless() bool { return r.taken == 1 }

// Size returns the bytes that an entry takes in a JSON array.
func Size(entry any) int {
	data, _ := json.Marshal(entry) // the SDK reports one that does not encode
	return len(data) + len(",")
}

// Share divides room fairly among lists of entry sizes, and returns how many
// entries of each list fit. What a short list leaves goes to the longer ones:
// with room 6, {{1}, {1, 1, 1}, {1, 1, 1, 1}} gives 1, 2 and 3.
func Share(room int, lists [][]int) []int {
	totals, order := make([]int, len(lists)), make([]int, len(lists))
	for i, sizes := range lists {
		order[i] = i
		for _, size := range sizes {
			totals[i] += size
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(totals[a], totals[b]) })

	counts := make([]int, len(lists))
	for served, i := range order {
		share := room / (len(order) - served)
		for _, size := range lists[i] {
			if size > share {
				break
			}
			share -= size
			room -= size
			counts[i]++
		}
	}
	return counts
}
