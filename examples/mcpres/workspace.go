package main

import "cmp"

// A workspace is the folder that is served, with the settings for serving it.
type workspace struct {
	*settings

	// project is the folder from -dir or -demo. It is "" if neither was given.
	project string
	// home stands in for the user's home folder under -demo. Otherwise it is "".
	home string
	// detected says that -groups was not given.
	detected bool
}

// withWorkspace calls use with the workspace, and then cleans up.
func withWorkspace(s *settings, use func(*workspace) error) error {
	if !s.demo {
		return use(&workspace{settings: s, project: s.dir})
	}
	demo, err := unpackDemo()
	if err != nil {
		return err
	}
	defer demo.remove()
	return use(&workspace{settings: s, project: demo.project(), home: demo.home()})
}

// root returns the project's folder, which by default is the working directory.
func (w *workspace) root() string { return cmp.Or(w.project, ".") }
