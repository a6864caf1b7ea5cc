package main

import (
	"strings"
	"testing"
)

func TestComparison(t *testing.T) {
	for _, tt := range []struct {
		old, new  string
		shapeOnly bool
		want      string // the paths that differ
	}{
		{`{"a":[1,2]}`, `{"a":[1,9,2],"b":0}`, false, ""},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false, ".a[1]"},
		{`{"a":[1,1]}`, `{"a":[1]}`, false, ".a[1]"},
		{`{"a":null,"b":1,"c":[]}`, `{"b":"1","c":null}`, false, ".a .b .c"},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false, ".n"},
		{`[{"uri":"a","x":1},{"uri":"b"}]`, `[{"uri":"c"},{"uri":"a","x":2}]`, false, "[a].x [b]"},
		{`{"text":"{\"a\":1}"}`, `{"text":"{\"b\":2,\"a\":1}"}`, false, ""},
		{`{"text":"{\"a\":1}"}`, `{"text":"{\"a\":2}"}`, false, ".text.a"},
		{`{"text":"hello"}`, `{"text":"hello there"}`, false, ".text"},
		{`{"contents":[{"text":"a"}]}`, `{"contents":[{"text":"note"},{"text":"a"}]}`, false, ".contents[0].text"},
		{`{"error":{"message":"Too large."}}`, `{"error":{"message":"Too large: read a part."}}`, false, ""},
		{`{"error":{"code":1,"message":"Too large"}}`, `{"error":{"code":2,"message":"Bad"}}`, false, ".error.code .error.message"},
		{`{"result":{"completion":{"total":2}}}`, `{"result":{"completion":{"total":3}}}`, false, ""},
		{`{"result":{"completion":{"total":2}}}`, `{"result":{"completion":{"total":1}}}`, false, ".result.completion.total"},
		{`{"result":{}}`, `{"error":{}}`, false, ".result"},
		{`{"text":"{\"fps\":1,\"o\":[{\"name\":\"a\"}]}"}`, `{"text":"{\"fps\":2,\"o\":[{\"name\":\"b\"}]}"}`, true, ""},
		{`{"mimeType":"a","text":"{\"fps\":1}"}`, `{"mimeType":"b","text":"{\"fps\":\"1\"}"}`, true, ".mimeType .text.fps"},
	} {
		c := comparison{shapeOnly: tt.shapeOnly}
		c.compare("", decode([]byte(tt.old)), decode([]byte(tt.new)))
		var paths []string
		for _, d := range c.differences {
			paths = append(paths, d.path)
		}
		if got := strings.Join(paths, " "); got != tt.want {
			t.Errorf("%s against %s: differs at %q, want %q", tt.old, tt.new, got, tt.want)
		}
	}
}
