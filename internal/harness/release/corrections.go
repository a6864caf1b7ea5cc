package main

import "regexp"

// A correction allows a difference from the release, whose answer was wrong, or
// was an error that is now worded better.
// Its patterns match parts of the two lines that the check prints for a failure.
// Keep them narrow, so that they hide nothing else.
type correction struct {
	request, difference string // regular expressions
	reason              string
}

var corrections = []*correction{
	{
		request:    `completion/complete .*"no-such-prompt"`,
		difference: `^\.result: was .*"values":\[\].*, is absent$`,
		reason:     "completing a prompt that does not exist gave no values; the protocol asks for the error -32602",
	},
	{
		request:    `libregnum://ecs/world/harbour\?(limit=0|cursor=x)`,
		difference: `^\.(error\.message|result\.content\[0\]\.text): was "(limit is 0|cursor is not valid);.*, is "invalid variable \\"(limit|cursor)`,
		reason:     "a bad limit or cursor is now refused in the same words by every paged resource; the code is still -32602",
	},
}

func findCorrection(request string, d difference) *correction {
	for _, c := range corrections {
		if regexp.MustCompile(c.request).MatchString(request) && regexp.MustCompile(c.difference).MatchString(d.String()) {
			return c
		}
	}
	return nil
}
