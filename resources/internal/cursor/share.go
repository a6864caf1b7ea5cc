package cursor

import (
	"cmp"
	"encoding/json"
	"slices"
)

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
