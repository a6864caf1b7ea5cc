package gomod

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpres/mcpres/providers/deps"
)

// go.mod has no field for a licence, so it is recognized by its wording. The
// phrases are from the licences' terms and not their titles, since one licence
// often names another. They are spelled as plainWords gives them.

const (
	bsdSource      = "redistributions of source code must retain the above copyright notice"
	bsdEndorsement = "to endorse or promote products derived from this software"
	bsdAdvertising = "all advertising materials mentioning features"
	mitGrant       = "permission is hereby granted free of charge to any person obtaining a copy of this software"
)

var knownLicenses = []struct {
	id    string   // from SPDX
	has   []string // all of these
	lacks []string // none of these
}{
	{id: "Apache-2.0", has: []string{"apache license version 2 0"}},
	{id: "MIT", has: []string{mitGrant, "shall be included in all copies"}, lacks: []string{"good not evil"}},
	{id: "BSD-3-Clause", has: []string{bsdSource, bsdEndorsement}, lacks: []string{bsdAdvertising}},
	{id: "BSD-2-Clause", has: []string{bsdSource, "redistributions in binary form"}, lacks: []string{bsdEndorsement, bsdAdvertising}},
	{id: "ISC", has: []string{"distribute this software for any purpose with or without fee is hereby granted provided that"}},
	{id: "MPL-2.0", has: []string{"mozilla public license version 2 0", "covered software"}},
	{id: "AGPL-3.0", has: []string{"this license refers to version 3 of the gnu affero general public license"}},
	{id: "GPL-3.0", has: []string{"this license refers to version 3 of the gnu general public license"}},
	{id: "LGPL-3.0", has: []string{"this license refers to version 3 of the gnu lesser general public license"}},
	{id: "GPL-2.0", has: []string{"gnu general public license version 2 june 1991"}},
	{id: "LGPL-2.1", has: []string{"gnu lesser general public license version 2 1 february 1999"}},
	{id: "Unlicense", has: []string{"this is free and unencumbered software released into the public domain"}},
}

// restrictions mark licences that quote an open one, but are not that licence.
var restrictions = []string{"commons clause", "business source license", "functional source license", "elastic license"}

var licenseFileName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)([-_.](md|txt|rst|mit|bsd|apache|lesser)[-\w.]*)?$`)

// readLicense names the licences in the licence files of dir, such as
// "Apache-2.0, MIT". It gives "see LICENSE" for a file whose text it does not
// know, and "" if there is no such file.
func readLicense(p *deps.Project, dir string) (string, error) {
	entries, err := p.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var names []string
	for _, e := range entries {
		if e.IsDir() || !licenseFileName.MatchString(e.Name()) {
			continue
		}
		// Only ASCII words are compared, so the encoding of a name in it is no obstacle.
		data, err := p.ReadBytes(filepath.Join(dir, e.Name()))
		if err != nil {
			return "", err
		}
		ids := identifyLicenses(string(data))
		if len(ids) == 0 {
			ids = []string{"see " + e.Name()}
		}
		names = append(names, ids...)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", "), nil
}

func identifyLicenses(text string) []string {
	text = plainWords(text)
	present := func(phrase string) bool { return strings.Contains(text, phrase) }
	absent := func(phrase string) bool { return !present(phrase) }
	if slices.ContainsFunc(restrictions, present) {
		return nil
	}
	var ids []string
	for _, license := range knownLicenses {
		if !slices.ContainsFunc(license.has, absent) && !slices.ContainsFunc(license.lacks, present) {
			ids = append(ids, license.id)
		}
	}
	return ids
}

// plainWords keeps only letters and digits, in lower case, with one space
// between words: "Version 2.0,\n January" gives "version 2 0 january".
func plainWords(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(words, " ")
}
