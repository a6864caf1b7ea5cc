package ecs

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
)

func (e *Entity) summary() Summary { return Summary{e.ID, e.Name, e.Active} }

func (e *Entity) object() Object {
	return Object{e.ID, e.Name, e.Active, e.Transform, e.types(), e.Parent, e.Children}
}

// types returns the component types, each once.
func (e *Entity) types() []string {
	types := make([]string, 0, len(e.Components))
	for _, c := range e.Components {
		if !slices.Contains(types, c.Type) {
			types = append(types, c.Type)
		}
	}
	return types
}

func (e *Entity) has(component string) bool {
	for i := range e.Components {
		if e.Components[i].Type == component {
			return true
		}
	}
	return false
}

// value returns the live value of a component. It returns false if the object
// has none of that type, or several.
func (e *Entity) value(component string) (value any, ok bool) {
	for i := range e.Components {
		if e.Components[i].Type == component {
			if ok {
				return nil, false
			}
			value, ok = e.Components[i].Value, true
		}
	}
	return value, ok
}

// A componentCopy is the copy of a value, or the reason why there is none.
type componentCopy struct {
	typ   string
	value snapshot.Value
	err   error
}

var errRepeated = errors.New("the object has several components of this type")

// copyComponents copies the components whose types keep accepts.
func copyComponents(live []Component, maxValues int, keep func(string) bool) []componentCopy {
	var copies []componentCopy
	for _, c := range live {
		if !keep(c.Type) {
			continue
		}
		if i := slices.IndexFunc(copies, func(earlier componentCopy) bool { return earlier.typ == c.Type }); i >= 0 {
			copies[i].err = errRepeated
			continue
		}
		value, err := snapshot.Take(c.Value, maxValues)
		copies = append(copies, componentCopy{c.Type, value, err})
	}
	return copies
}

func (c *componentCopy) encode() (json.RawMessage, error) {
	if c.err != nil {
		return nil, c.err
	}
	return c.value.MarshalJSON()
}

// encodeComponents returns the values by type. One that cannot be shown becomes
// {"error": reason}.
func encodeComponents(copies []componentCopy) map[string]json.RawMessage {
	out := make(map[string]json.RawMessage, len(copies))
	for _, c := range copies {
		data, err := c.encode()
		if err != nil {
			data, _ = json.Marshal(map[string]string{"error": err.Error()}) // strings always encode
		}
		out[c.typ] = data
	}
	return out
}

type transformFields struct {
	X          float64         `json:"x"`
	Y          float64         `json:"y"`
	Z          *float64        `json:"z,omitempty"`
	Rotation   float64         `json:"rotation"`
	ScaleX     float64         `json:"scale_x"`
	ScaleY     float64         `json:"scale_y"`
	ScaleZ     *float64        `json:"scale_z,omitempty"`
	Quaternion *quaternionJSON `json:"quaternion,omitempty"`
}

type quaternionJSON struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	Z float64 `json:"z"`
	W float64 `json:"w"`
}

// A transformJSON is written as a component's value is, so it can hold NaN.
type transformJSON transformFields

func (t *transformJSON) fields() *transformFields { return (*transformFields)(t) }

func (t *transformJSON) MarshalJSON() ([]byte, error) {
	value, err := snapshot.Take(t.fields(), snapshot.DefaultMaxValues)
	if err != nil {
		return nil, err
	}
	return value.MarshalJSON()
}

// copyTransform returns nil for nil. It shows a z of 0 only if another field
// tells that the game has three dimensions.
func copyTransform(t *Transform) *transformJSON {
	if t == nil {
		return nil
	}
	out := &transformJSON{X: t.X, Y: t.Y, Rotation: t.Rotation, ScaleX: t.ScaleX, ScaleY: t.ScaleY}
	if q := t.Quaternion; q != (Quaternion{}) {
		out.Quaternion = &quaternionJSON{q.X, q.Y, q.Z, q.W}
	}
	if t.ScaleZ != 0 {
		scale := t.ScaleZ
		out.ScaleZ = &scale
	}
	if t.Z != 0 || out.ScaleZ != nil || out.Quaternion != nil {
		z := t.Z
		out.Z = &z
	}
	return out
}

// A familyJSON names an object's parent and children.
type familyJSON struct {
	Parent      string   `json:"parent,omitempty"`
	Children    []string `json:"children,omitempty"`
	ChildrenCut bool     `json:"children_cut,omitempty"`
}

func copyFamily(parent string, children []string, maxChildren int) familyJSON {
	shown := min(len(children), maxChildren)
	return familyJSON{parent, slices.Clone(children[:shown]), shown < len(children)}
}
