package ecs

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mcpres/mcpres/providers/gameloop"
	"github.com/mcpres/mcpres/providers/internal/snapshot"
	"github.com/mcpres/mcpres/resources"
)

const (
	// schemaSamples is how many objects of each type an Index shows its Go types from.
	schemaSamples = 16
	// maxGoTypes bounds the alternatives in one schema.
	maxGoTypes = 8
)

type typesJSON struct {
	Types []typeJSON `json:"types"`
}

type typeJSON struct {
	Name   string             `json:"name"`
	Count  int                `json:"count"`
	Schema *jsonschema.Schema `json:"schema,omitempty"`
}

// A typeUsage is what is known of one component type.
type typeUsage struct {
	count   int
	goTypes []reflect.Type // of its values; usually one
}

// A typedComponent is a component without its value.
type typedComponent struct {
	name   string
	goType reflect.Type
}

func (g *group) readTypes(ctx context.Context, req *resources.Request, _ struct{}) (typesJSON, error) {
	s, err := g.newScope(ctx, req)
	if err != nil {
		return typesJSON{}, err
	}
	var usage map[string]*typeUsage
	if x, ok := g.src.(*Index); ok && !s.may.restricted {
		usage, err = s.sampleTypes(x)
	} else {
		usage, err = s.countTypes()
	}
	out := typesJSON{Types: []typeJSON{}}
	for _, name := range slices.Sorted(maps.Keys(usage)) {
		out.Types = append(out.Types, typeJSON{name, usage[name].count, usage[name].schema()})
	}
	return out, err
}

// countTypes goes through every object.
func (s *scope) countTypes() (map[string]*typeUsage, error) {
	usage := map[string]*typeUsage{}
	err := runSweep(s.ctx, s.sweep("", 0), func(v *visit) (identified[[]typedComponent], bool) {
		components := make([]typedComponent, len(v.Components))
		for i, c := range v.Components {
			components[i] = typedComponent{c.Type, reflect.TypeOf(c.Value)}
		}
		return identified[[]typedComponent]{v.ID, components}, len(components) > 0
	}, func(objects []identified[[]typedComponent]) bool {
		for _, o := range objects {
			if s.may.object(o.id) {
				s.countObject(usage, o.id, o.value)
			}
		}
		return true
	})
	return usage, err
}

func (s *scope) countObject(usage map[string]*typeUsage, id string, components []typedComponent) {
	for i, c := range components {
		if usage[c.name] == nil {
			usage[c.name] = &typeUsage{}
		}
		u := usage[c.name]
		if !slices.ContainsFunc(components[:i], func(earlier typedComponent) bool { return earlier.name == c.name }) {
			u.count++
		}
		if u.isNew(c.goType) && s.may.value(id, c.name) {
			u.goTypes = append(u.goTypes, c.goType)
		}
	}
}

// sampleTypes takes the counts from an Index, and looks at only a few objects of
// each type. One call through the runner does a few types.
func (s *scope) sampleTypes(x *Index) (map[string]*typeUsage, error) {
	usage := map[string]*typeUsage{}
	for names := range slices.Chunk(slices.Sorted(maps.Keys(s.counts)), 16) {
		sampled, err := gameloop.Call(s.ctx, s.runner, func() (map[string]*typeUsage, error) {
			sampled := map[string]*typeUsage{}
			for _, name := range names {
				sampled[name] = &typeUsage{count: s.counts[name]}
				if err := sampled[name].sample(x, s.worlds, name); err != nil {
					return nil, err
				}
			}
			return sampled, nil
		})
		if err != nil {
			return nil, err
		}
		maps.Copy(usage, sampled)
	}
	return usage, nil
}

func (u *typeUsage) sample(x *Index, worlds []string, component string) error {
	left := schemaSamples
	for _, name := range worlds {
		w := x.worlds[name]
		if w == nil {
			continue
		}
		for e := range w.having(component).from("") {
			now, err := e.current()
			if err != nil {
				return err
			}
			if value, ok := now.value(component); ok && u.isNew(reflect.TypeOf(value)) {
				u.goTypes = append(u.goTypes, reflect.TypeOf(value))
			}
			left--
			if left == 0 {
				return nil
			}
		}
	}
	return nil
}

func (u *typeUsage) isNew(t reflect.Type) bool {
	return len(u.goTypes) <= maxGoTypes && !slices.Contains(u.goTypes, t)
}

// schema returns nil if the caller may see no value of the type.
func (u *typeUsage) schema() *jsonschema.Schema {
	if len(u.goTypes) > maxGoTypes {
		return &jsonschema.Schema{Description: "values of many types"}
	}
	var schemas []*jsonschema.Schema
	seen := map[string]bool{} // T and *T give the same
	for _, t := range u.goTypes {
		schema := snapshot.Schema(t)
		text, _ := json.Marshal(schema) // if it fails, so will the answer
		if !seen[string(text)] {
			seen[string(text)] = true
			schemas = append(schemas, schema)
		}
	}
	switch len(schemas) {
	case 0:
		return nil
	case 1:
		return schemas[0]
	}
	return &jsonschema.Schema{AnyOf: schemas}
}
