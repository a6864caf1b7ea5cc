package lint

import (
	"github.com/mcpres/mcpres/providers/builtins"
)

// A Project answers the questions that one template raises about the others.
// Every answer is comparable, so that a cache can tell when one has changed.
type Project interface {
	// Resolve finds the template that the one at from calls name.
	Resolve(from, name string) Target

	// Registered looks a name up among those that the project's Python gives to
	// templates.
	Registered(kind builtins.Kind, name string) Lookup

	// Called looks a name up among the functions that other templates call.
	Called(name string) Lookup

	// Block looks a name up among the blocks of other templates.
	Block(name string) Lookup

	// Mentioned reports whether another template calls or imports the name.
	Mentioned(name string) bool

	// Provider says where a name that the template does not bind may come from.
	// With a member, the name is used as a module: name.member().
	Provider(name, member string) Provider

	// GlobalMacro looks up a macro of a dialect whose macros are global. The
	// namespace is a project's name, or "".
	GlobalMacro(namespace, name string) GlobalMacro

	// Dispatched looks a name up among those that have a macro for some adapter,
	// as default__name is.
	Dispatched(name string) Lookup
}

// A Lookup is the result of looking for a name.
type Lookup struct {
	Known   bool
	Nearest string // if it is not, a known name that it is a near miss of
	Partial bool   // there are names that could not be seen
}

// A Target is the result of looking for a template.
type Target struct {
	Status  Status
	Path    string  // where it is, if that is in the project
	Module  *Module // nil unless it is certain which file is meant, and it can be read
	Nearest string  // a name that would have been found
}

// A Status says whether a template was found.
type Status uint8

// The statuses.
const (
	Found        Status = iota // or it cannot be looked for
	Missing                    // nothing supplies it
	Unsettled                  // something outside the project may supply it
	OnlyRelative               // it is beside the file, where the loader does not look
)

// A Provider says where a name may come from.
type Provider struct {
	Inherited bool   // a template that extends, includes or is extended by this one binds it
	Template  string // if not, other templates import it from this one
}

// A GlobalMacro is the result of looking for a macro in all of a project.
type GlobalMacro struct {
	Lookup
	Macro       *Macro // nil unless there is just one that it can be
	NoNamespace bool   // no project that can be seen has that name
}
