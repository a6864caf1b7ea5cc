package python

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpres/mcpres/providers/deps"
)

// maxRequirementBytes does not count comments and hashes, which are most of a large file.
const maxRequirementBytes = 256 << 10

// lineEnds takes a lone "\r" for the end of a line, as Python does.
var lineEnds = strings.NewReplacer("\r", "\n")

// readRequirements returns the requirements and options of a file of them,
// without comments and hashes, or nil if there is no such file.
func readRequirements(p *deps.Project, file string) (lines []string, err error) {
	_, err = p.Read(file, func(text string) error {
		lines = []string{}
		size := 0
		for line := range strings.Lines(strings.NewReplacer("\\\n", " ", "\t", " ").Replace(lineEnds.Replace(text))) {
			line, _, _ = strings.Cut(" "+line, " #")
			line, _, _ = strings.Cut(line, " --hash")
			if line = strings.TrimSpace(strings.TrimRight(line, "\\ \n")); line != "" {
				lines = append(lines, strings.Clone(line))
			}
			if size += len(line); size > maxRequirementBytes {
				return fmt.Errorf("more than the limit of %d bytes of requirements", maxRequirementBytes)
			}
		}
		return nil
	})
	return lines, err
}

// readIncluded is readRequirements, with the lines of the files that -r names.
func readIncluded(p *deps.Project, first string) (all []string, err error) {
	const mostFiles = 20
	files := []string{first}
	for i := 0; i < len(files); i++ {
		lines, err := readRequirements(p, files[i])
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			option, value := cutOption(line)
			if option != "-r" && option != "--requirement" {
				all = append(all, line)
			} else if file := filepath.Join(filepath.Dir(files[i]), value); !slices.Contains(files, file) {
				files = append(files, file)
			}
			if len(files) > mostFiles {
				return nil, fmt.Errorf("%s: it includes more than the limit of %d files", p.Name(first), mostFiles)
			}
		}
	}
	return all, nil
}

// cutOption splits a line such as "--index-url=URL" or "-r FILE".
func cutOption(line string) (option, value string) {
	end := strings.IndexAny(line+" ", " =")
	return line[:end], strings.TrimLeft(line[end:], " =")
}
