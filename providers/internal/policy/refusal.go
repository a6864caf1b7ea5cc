package policy

// A rule is a reason not to serve a file. Where several hold, the greatest counts.
type rule int

const (
	none rule = iota
	dot
	ignored
	installed
	unreadable
	credential
	gitFolder
)

var words = [...]struct{ one, many, lift string }{
	dot:        {"its path has a name that starts with a dot, and git does not track it", "untracked files and folders whose names start with a dot", "-hidden"},
	ignored:    {"git's ignore rules match it", "files that git ignores", "-hide-ignored=false"},
	installed:  {"it is in node_modules or a virtual environment", "node_modules and virtual environments", "-hide-ignored=false"},
	unreadable: {"git's rules for it cannot be read", "files for which git's rules cannot be read", "-hide-ignored=false"},
	credential: {"its name is that of a credential file", "credential files", "-include"},
	gitFolder:  {"it is in git's own folder", "git's own folder", "-include"},
}

// A Refusal is why a file is not served. Its words do not depend on whether the
// file exists, and are fit to show to a client.
type Refusal struct {
	rule  rule
	cause string // of unreadable
}

// Error names the rule, and how to lift it.
func (r *Refusal) Error() string {
	return "not served, because " + words[r.rule].one + r.details() + "; the server's option " + words[r.rule].lift + " lifts this rule"
}

// Kind describes all the files that are refused for the same reason.
func (r *Refusal) Kind() string {
	return words[r.rule].many + r.details() + " (" + words[r.rule].lift + " serves them)"
}

func (r *Refusal) details() string {
	if r.rule != unreadable {
		return ""
	}
	return ": " + r.cause
}
