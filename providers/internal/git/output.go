package git

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// readChanges parses the output of "diff -z --raw --numstat --patch":
//
//	:100644 100644 <old> <new> M NUL path NUL    for each file
//	2 TAB 1 TAB path NUL                         for each file
//	NUL, then the patch
//
// A rename has two paths, each followed by NUL, in the place of one.
func readChanges(r *bufio.Reader, maxText int) (*Changes, error) {
	var err error
	field := func() (s string) {
		if err == nil {
			s, err = r.ReadString(0)
		}
		return strings.TrimSuffix(s, "\x00")
	}
	c := &Changes{Files: []File{}}
	for record := field(); record != "" && err == nil; record = field() {
		if record[0] == ':' {
			status, path := record[strings.LastIndexByte(record, ' ')+1:], field()
			if strings.HasPrefix(status, "R") || strings.HasPrefix(status, "C") {
				path = field()
			}
			c.Files = append(c.Files, File{Path: path, Status: status})
			continue
		}
		counts := strings.SplitN(record, "\t", 3)
		if len(counts) != 3 {
			return nil, fmt.Errorf("unexpected output %.80q", record)
		}
		// A binary file has "-" for both, and counts as no lines.
		added, _ := strconv.Atoi(counts[0])
		deleted, _ := strconv.Atoi(counts[1])
		c.Insertions += added
		c.Deletions += deleted
		if counts[2] == "" {
			field()
			field()
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}

	text, err := io.ReadAll(io.LimitReader(r, int64(maxText)+1))
	if err != nil {
		return nil, err
	}
	c.Cut = len(text) > maxText
	if c.Cut {
		text = text[:bytes.LastIndexByte(text[:maxText], '\n')+1]
	}
	c.Text = strings.ToValidUTF8(string(text), "\uFFFD")
	return c, nil
}
