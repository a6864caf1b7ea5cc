package kit

// A Policy says which of a folder's files are served. Every provider of this
// module that serves a folder takes one. With the zero value, the first of these
// that fits a path decides:
//
//  1. Not served: .git, and credential files, such as keys, .env, secrets.yaml and
//     *.tfvars. A sample such as .env.example is not one.
//  2. Served: what git tracks.
//  3. Not served: what git ignores, node_modules, Python virtual environments, and
//     a path with a name that starts with a dot.
//  4. Served: the rest.
//
// Git's rules count from the top of the repository, even if that is above the
// folder. With no repository, the .gitignore files in the folder count. Where the
// rules cannot be read, as in a repository when git is not installed, nothing is
// served, and the error gives the cause.
type Policy struct {
	// ShowIgnored also serves what git ignores, node_modules and virtual
	// environments. Refusals call it by its flag, -hide-ignored=false.
	ShowIgnored bool

	// Hidden also serves untracked names that start with a dot, but not .git or a
	// credential file.
	Hidden bool

	// Include serves the paths that match, whatever the rules say. A pattern is
	// written like a line of a .gitignore at the top of the folder: "*.log",
	// "/logs/". A search enters node_modules, a virtual environment, .git or a
	// folder of credentials only if a pattern names it.
	Include []string
}
