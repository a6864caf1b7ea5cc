package yamljson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestAgreesWithPyYAML runs when PYYAML_PYTHON names a Python that has PyYAML.
func TestAgreesWithPyYAML(t *testing.T) {
	python := os.Getenv("PYYAML_PYTHON")
	if python == "" {
		t.Skip("PYYAML_PYTHON is not set")
	}
	var docs []string
	for _, c := range readings {
		docs = append(docs, c.yaml)
	}
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	for range 20000 {
		docs = append(docs, "a: "+g.scalar())
	}
	for range 2000 {
		g.anchors = 0
		docs = append(docs, g.mapping(3))
	}
	for range 3000 {
		docs = append(docs, g.blockScalars())
	}
	in, _ := json.Marshal(docs)
	cmd := exec.Command(python, "testdata/pyyaml.py")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(in), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	if err := json.Unmarshal(out, &want); err != nil {
		t.Fatal(err)
	}
	for i, doc := range docs {
		if got, err := toJSON(doc); got != want[i] {
			t.Errorf("%q: got %s (%v), PyYAML gives %q", doc, got, err, want[i])
		}
	}
}

type generator struct {
	*rand.Rand
	anchors int
}

var scalarParts = strings.Split("0|0|1|2|5|7|8|9|_|.|.|:|-|+|e|E|0x|0b|0o|e+3|e-7|.inf|.nan|2025-07-09|2025-2-30| 10:30:00|T1:02:03|Z|+02|-05:30| |yes|No|~", "|")

func (g *generator) scalar() string {
	var s string
	for range 1 + g.IntN(5) {
		s += scalarParts[g.IntN(len(scalarParts))]
	}
	return s
}

// blockScalars writes block scalars whose lines may start with a tab.
func (g *generator) blockScalars() string {
	pick := func(list ...string) string { return list[g.IntN(len(list))] }
	var doc string
	for _, key := range []string{"a", "b"} {
		doc += key + ": " + pick("|", ">") + pick("", "-", "+") + pick("", " # c") + "\n" + pick("", "", "\n")
		for range 1 + g.IntN(4) {
			doc += "  " + pick("\tone", "\t", "\ttwo ", "three", "four") + "\n" + pick("", "", "\n")
		}
	}
	return doc + "c: " + pick("[x:]", "[x:, y]", "[1:, yes:]", "{email:}", "{a:, b: 1}", "[[x:], {y:}]")
}

// mapping writes nested mappings with repeated keys and merges.
func (g *generator) mapping(depth int) string {
	var members []string
	for range g.IntN(5) {
		key := string(rune('a' + g.IntN(4)))
		switch n := g.IntN(10); {
		case n < 2 && g.anchors > 0:
			members = append(members, fmt.Sprintf("<<: *m%d", g.IntN(g.anchors)))
		case n < 3 && g.anchors > 0:
			members = append(members, fmt.Sprintf("<<: [*m%d, *m%d]", g.IntN(g.anchors), g.IntN(g.anchors)))
		case n < 7 && depth > 0:
			members = append(members, key+": "+g.mapping(depth-1))
		default:
			members = append(members, fmt.Sprint(key, ": ", g.IntN(100)))
		}
	}
	g.anchors++
	return fmt.Sprintf("&m%d {%s}", g.anchors-1, strings.Join(members, ", "))
}
