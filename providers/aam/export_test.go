package aam

import "github.com/mcpres/mcpres/providers/packages"

// Forget drops what earlier reads have parsed.
func (w *Workspace) Forget() {
	w.locks, w.installed = newCache[*parsedLock](), newCache[*packages.Package]()
}
