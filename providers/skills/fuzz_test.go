package skills

import (
	"encoding/json"
	"testing"
)

func FuzzFrontMatter(f *testing.F) {
	f.Add([]byte("---\nname: a\ndescription: b\n---\n"))
	f.Add([]byte("\uFEFF---\r\nname: a\r\ndescription: |\r\n  x\r\nm: &m {a: [1, .5, 0x1, -0, !!int '3']}\r\nn: *m\r\n---"))
	f.Fuzz(func(t *testing.T, data []byte) {
		front, err := parseFrontMatter(t.Context(), data)
		if err != nil {
			return
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(front.json, &fields); err != nil || string(fields["name"]) != `"`+front.name+`"` {
			t.Errorf("the name is %q, and the JSON %s: %v", front.name, front.json, err)
		}
	})
}
