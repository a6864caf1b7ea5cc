package files

import (
	"errors"
	"fmt"
	"io/fs"
)

// maxSkipped is how many skipped files and folders a page names.
const maxSkipped = 5

// A skipList holds why parts of a tree were not searched, so that their lack of
// results is not taken for an answer.
type skipList struct {
	causes []string
	more   int
}

func (l *skipList) add(err error) {
	switch {
	case errors.Is(err, fs.ErrNotExist): // it has just been removed
	case len(l.causes) < maxSkipped:
		l.causes = append(l.causes, err.Error())
	default:
		l.more++
	}
}

func (l *skipList) lines() []string {
	if l.more == 0 {
		return l.causes
	}
	return append(l.causes, fmt.Sprintf("and %d more", l.more))
}
