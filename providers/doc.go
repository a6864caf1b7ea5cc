// Package providers has no API. The packages under it are of three kinds.
//
// A group package has a small interface, and Routes(source), which makes a
// group of routes from any implementation of it:
//
//	config, packages, registries, manifest   a package manager's state
//	deps                                     any package manager's graph
//	builtins, templates                      a template language, and its files
//	engine, ecs, screenshot                  a running game
//
// A source reads something real, and has a Routes method:
//
//	files                       a folder's files
//	gomod, npm, python, cargo   a project's dependencies
//	skills                      agent skills
//	jinja                       Jinja templates
//	aam, air                    AAM workspaces and AIR projects
//	remote                      another MCP server
//	rest                        a REST API
//
// A tool helps to write a source:
//
//	kit        reads and watches the files that may be served
//	mask       masks secrets
//	gameloop   carries reads to a game's own goroutine
package providers
