package main

import "regexp"

// A correction allows a difference from the release, whose answer was wrong.
// Its patterns match parts of the two lines that the check prints for a failure.
// Keep them narrow, so that they hide nothing else.
type correction struct {
	request, difference string // regular expressions
	reason              string
}

var corrections = []*correction{}

func findCorrection(request string, d difference) *correction {
	for _, c := range corrections {
		if regexp.MustCompile(c.request).MatchString(request) && regexp.MustCompile(c.difference).MatchString(d.String()) {
			return c
		}
	}
	return nil
}
