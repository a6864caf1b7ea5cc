package ecs

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/internal/snapshot"
)

func FuzzWhere(f *testing.F) {
	for _, seed := range []string{
		"Hull.Health<10", "Hull.Cargo[0]=mail", `Hull.Cargo=["mail"]`, "game.Tags[a.b] != null", `Hull["Health"]>=1e999`,
		"Hull.Next.Next.Health==-0", "Hull[<", ".=", "Hull]x[=1", "Hull!", "Hull.ByNumber.-3=NaN",
	} {
		f.Add(seed)
	}
	type hull struct {
		Health   float32
		Cargo    []string
		ByNumber map[int]any
		Next     *hull
		OnHit    func()
	}
	ring := &hull{Health: 8, Cargo: []string{"mail"}, ByNumber: map[int]any{-3: []byte("x")}}
	ring.Next = ring
	e := &Entity{Components: []Component{{"Hull", ring}, {"game.Tags", map[string]any{"a.b": nil}}}}

	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseCondition(text)
		if err != nil {
			return
		}
		if !slices.Contains([]string{"=", "!=", "<", "<=", ">", ">="}, c.op) || len(c.readings) == 0 {
			t.Fatalf("%q gave %+v", text, c)
		}
		for _, r := range c.readings {
			if r.component == "" || !strings.HasPrefix(c.spelling, r.component) {
				t.Fatalf("%q has the type %q", text, r.component)
			}
		}

		// Written out in full, it means the same; and its opposite holds where it does not.
		operand, err := c.operand.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		opposite := map[string]string{"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}[c.op]
		other, err := parseCondition(c.spelling + " " + opposite + " " + string(operand))
		if err != nil || other.spelling != c.spelling {
			t.Fatalf("%q, written out: %+v, %v", text, other, err)
		}
		component, found := c.find(e, snapshot.DefaultMaxValues)
		if again, ok := other.find(e, snapshot.DefaultMaxValues); again != component || ok != found {
			t.Fatalf("%q was found in %q and in %q", text, component, again)
		}
		_, ordered := snapshot.Order(&c.found, &other.operand)
		if found && (ordered || !c.orders()) && snapshot.Equal(c.operand, other.operand) && c.holds() == other.holds() {
			t.Fatalf("%q and its opposite are both %v", text, c.holds())
		}
	})
}
