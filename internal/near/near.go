// Package near finds the names that a wrong one may have meant.
//
// [Names] is for a name that is known to be wrong, where a far guess costs
// nothing. [Slip] is for one that may be right, where nearness is the evidence.
package near

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Distance reports whether name may be what was meant by asked, and how far off
// it is. Case does not count. They are near if they differ by a few slips of
// typing, if one holds the other, or if they are paths that end alike.
func Distance(asked, name string) (distance int, ok bool) {
	asked, name = strings.ToLower(asked), strings.ToLower(name)
	askedFolder, askedBase := cutBase(asked)
	folder, base := cutBase(name)
	// The folders say little, or all paths in a long one would look alike.
	limit := min(max(2, len(askedBase)/3), 6, len(asked)/2)
	if distance := edits(asked, name, limit); distance <= limit {
		return distance, true
	}
	switch {
	case isPart(asked, name), askedFolder == folder && isPart(askedBase, base):
		return limit + 1, true
	case askedBase == base:
		return limit + 2, true
	}
	return 0, false
}

// cutBase splits a path before its last element. A folder keeps its slash.
func cutBase(path string) (folder, base string) {
	i := strings.LastIndexByte(strings.TrimSuffix(path, "/"), '/')
	return path[:i+1], path[i+1:]
}

func isPart(a, b string) bool {
	return min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a))
}

// Names returns at most so many of the names that are near to asked, by
// [Distance]: the nearest first, and then in byte order. It leaves out asked.
// If some differ from it only in case, it returns no others.
func Names(asked string, names iter.Seq[string], most int) []string {
	type match struct {
		distance int
		name     string
	}
	var best []match
	for name := range names {
		distance, ok := Distance(asked, name)
		if !ok || name == asked {
			continue
		}
		m := match{distance, name}
		at, seen := slices.BinarySearchFunc(best, m, func(a, b match) int {
			return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.name, b.name))
		})
		if !seen && at < most {
			best = slices.Insert(best, at, m)
			best = best[:min(len(best), most)]
		}
	}
	var found []string
	for _, m := range best {
		if best[0].distance == 0 && m.distance > 0 {
			break
		}
		found = append(found, m.name)
	}
	return found
}

// Slip returns the first of the nearest known names that name is a slip of the
// hand for, or "". That is one edit, or two in a long name. So "uper" is a slip
// for "upper", but "date" is none for "safe".
func Slip(name string, known ...string) string {
	const longName = 10
	best, limit := "", min(1, len(name)/2)
	if len(name) >= longName {
		limit = 2
	}
	for _, other := range known {
		distance := edits(name, other, limit)
		if distance > 0 && distance <= limit && mayBeOneName(name, other) {
			best, limit = other, distance-1
		}
	}
	return best
}

// mayBeOneName rules out close names that people use side by side: those that
// end in different numbers, and very short ones with another letter.
func mayBeOneName(a, b string) bool {
	const digits = "0123456789"
	if strings.TrimRight(a, digits) == strings.TrimRight(b, digits) {
		return false
	}
	if len(a) > 3 || len(a) != len(b) {
		return true
	}
	return strings.Trim(a, b) == "" && strings.Trim(b, a) == "" // the same letters, swapped
}
