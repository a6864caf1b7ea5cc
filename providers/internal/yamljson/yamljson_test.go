package yamljson

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

var testLimits = Limits{MaxItems: 2_000_000, MaxDepth: 1000, MaxBytes: 1 << 20}

func toJSON(doc string) (string, error) {
	v, err := Parse(context.Background(), doc, testLimits)
	if err != nil {
		return "", err
	}
	data, err := v.MarshalJSON()
	return string(data), err
}

// readings are also checked against PyYAML.
var readings = []struct{ yaml, json string }{
	{"", `null`},
	{"# a comment", `null`},
	{"a: [x:]\nb: [1:, y]\nc: {email:}", `{"a":[{"x":null}],"b":[{"1":null},"y"],"c":{"email":null}}`},
	{"a: |\n  \tone\n  two |\n  \tthree\nb: >-\n\n  \tone\n  two\n  three\n", `{"a":"\tone\ntwo |\n\tthree\n","b":"\n\tone\ntwo three"}`},
	{"z: 1\na: 2\nz: 3", `{"z":3,"a":2}`},
	{"[yes, No, ON, off, y, n, yEs, 'yes', ~, Null]", `[true,false,true,false,"y","n","yEs","yes",null,null]`},
	{"[010, 08, 0o7, 0x1F, 0b11, 1_000, +1, -0, 1:30]", `[8,"08","0o7",31,3,1000,1,0,90]`},
	{"[123456789012345678901234567890, -0xFFFFFFFFFFFFFFFFFF]", `[123456789012345678901234567890,-4722366482869645213695]`},
	{"[2.50, 1., .5, -.5, 1e3, 1.0e+20, 1.0.0, 1:30.5, .inf, -.INF, .NaN]", `[2.5,1.0,0.5,"-.5","1e3",1e+20,"1.0.0",90.5,".inf","-.inf",".nan"]`},
	{"[2025-07-09, 2025-7-9, 2025-7-9 1:02:03.5 +2, 2025-07-09T01:02:03+00:00]", `["2025-07-09","2025-7-9","2025-07-09T01:02:03.500000+02:00","2025-07-09T01:02:03Z"]`},
	{"{2: a, no: b, ~: c, 2.50: d, 2025-07-09: e, =: f, '<<': g}", `{"2":"a","false":"b","null":"c","2.5":"d","2025-07-09":"e","=":"f","<<":"g"}`},
	{"a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}", `{"a":{"x":1,"y":1},"b":{"y":2,"z":2},"c":{"y":1,"z":2,"x":3}}`},
	{"&k a: &v b\n*v : *k", `{"a":"b","b":"a"}`},
	{"[!!str 1, !!int '2', !!float 3, !!null a, !!binary aGk=, !!set {a}, !!omap [a: 1]]", `["1",2,3.0,null,"aGk=",["a"],[["a",1]]]`},
	{"%YAML 1.2\n---\na: yes\n...\n", `{"a":true}`},
	{"a: |\r\n  é\r\n  b\r\nc: d  \r\n", `{"a":"é\nb\n","c":"d"}`},
	{`["\/\ud83d\ude00\\/\0", '\/', \ud83d\ude00]`, `["/😀\\/\u0000","\\/","\\ud83d\\ude00"]`},
	{"a\u00a0b: note:\u00a0c", "{\"a\u00a0b\":\"note:\u00a0c\"}"},
	{"{name:, email:}", `{"name":null,"email":null}`},
}

func TestReadings(t *testing.T) {
	for _, c := range readings {
		if got, err := toJSON(c.yaml); got != c.json {
			t.Errorf("%q:\ngot  %s (%v)\nwant %s", c.yaml, got, err, c.json)
		}
	}
}

// PyYAML refuses these, but each can mean one thing only.
func TestLenience(t *testing.T) {
	for _, doc := range []string{"a: 1\n---\n", "---\n---\na: 1", "a:\t1\t\n"} {
		if got, err := toJSON(doc); got != `{"a":1}` {
			t.Errorf("%q: got %s, %v", doc, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for doc, want := range map[string]string{
		"a: b: c":                          "line 1: mapping values are not allowed",
		"a: 1\nb:\n  c: 1\n  d: 2\n e: 3":  "line 5: did not find expected key",
		"a: 1\nb: [one, two\n":             "line 3: did not find expected ',' or ']' (opened on line 2)",
		"a: 1\nb: 'HUSH\nc: 2\n":           "line 4: found unexpected end of stream (opened on line 2)",
		"a: 1\nHUSH\n\n\nc: 2":             "line 2: could not find expected ':'",
		"a:\n\tb: 1":                       "line 2: found character that cannot start any token; indent with spaces",
		"a: 1\nb: @HUSH":                   "line 2: found character that cannot start any token",
		"a: 1\n\nb: \x01":                  "line 3: control characters are not allowed",
		"a: 1\nb: *HUSH":                   "line 2: an alias has no anchor",
		"a: 1\nb: !HUSH":                   "line 2: unknown or misplaced tag",
		"a: !!python/object:HUSH {}":       "line 1: unknown or misplaced tag",
		"a: 1\nb: !!int HUSH":              "line 2: not a valid integer",
		"a: 1\nb: 2025-02-30":              "line 2: not a valid date",
		"#\n%TAG !a! b\n---":               "line 2: %TAG directives are not supported",
		"a:\u00a0b":                        "line 1: a no-break space",
		"a:\u00a0b\nc: d":                  "line 1: a no-break space",
		"a: b\nc:\u00a0d\ne: f":            "line 2: a no-break space",
		"a:\n\u00a0\u00a0b: c":             "line 2: a no-break space",
		"a\u00a0: b":                       "line 1: a no-break space",
		"a: =":                             "line 1: a bare = cannot be a value",
		"a: 1\n---\nb: 2":                  "line 2: a second document",
		"a: {{HUSH}}":                      "line 1: a mapping cannot be a key",
		"a: {b: HUSH:}":                    "line 1: a value ends with a colon",
		"1: a\n'1': b":                     "line 2: this key and the one on line 1",
		"a:\n  <<: HUSH":                   "line 2: << needs a mapping",
		"a: &a\n  - *a":                    "line 2: an alias refers to a value that contains it",
		"&a\n<<: *a":                       "line 2: an alias refers to a value that contains it",
		"--- &a\n--- *a":                   "line 2: an alias has no usable anchor",
		"0x" + strings.Repeat("f", 10_000): "line 1: an integer that is not decimal is longer than the limit of 4096",
	} {
		_, err := toJSON(doc)
		var e *Error
		if !errors.As(err, &e) || e.Limit || !strings.HasPrefix(e.Error(), want) || strings.Contains(e.Error(), "HUSH") {
			t.Errorf("%.40q: got %v, want %s", doc, err, want)
		}
	}
}

func nested(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}

func lines(n int, line func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}

func TestLimits(t *testing.T) {
	const tooDeep, tooBig = "limit of 1000 levels", "limit of 1048576 bytes"
	copies := func(n int) string {
		return "- &a " + strings.Repeat("x", 1021) + "\n" + strings.Repeat("- *a\n", n)
	}
	wide := "{" + lines(5000, func(i int) string { return fmt.Sprint("k", i, ": 1,") }) + "}"
	for name, c := range map[string]struct{ doc, want string }{
		"deepest":           {nested(1000, "1"), ""},
		"one deeper":        {nested(1001, ""), tooDeep},
		"far deeper":        {nested(1_000_000, ""), tooDeep},
		"deep blocks":       {strings.Repeat("- ", 100_000), tooDeep},
		"deepest by alias":  {"- &a " + nested(500, "") + "\n- " + nested(499, "*a"), ""},
		"too deep by alias": {"- &a " + nested(500, "") + "\n- " + nested(500, "*a"), tooDeep},
		"most copies":       {copies(1023), ""},
		"one more copy":     {copies(1024), tooBig},
		"large, no aliases": {strings.Repeat("x", 2<<20), ""},
		"doubling lists":    {"- &a0 []\n" + lines(200, func(i int) string { return fmt.Sprintf("- &a%d [*a%d, *a%[2]d]", i+1, i) }), tooBig},
		"doubling merges":   {"- &a0 {a: 1}\n" + lines(200, func(i int) string { return fmt.Sprintf("- &a%d {<<: [*a%d, *a%[2]d]}", i+1, i) }), tooBig},
		"nested merges":     {strings.Repeat("{<<: ", 900) + wide + strings.Repeat("}", 900), tooBig},
	} {
		_, err := toJSON(c.doc)
		var e *Error
		if c.want == "" && err != nil || c.want != "" && (!errors.As(err, &e) || !e.Limit || !strings.Contains(e.Cause, c.want)) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

// However the items are written, the limit bounds the tree.
func TestItemLimit(t *testing.T) {
	limits := Limits{MaxItems: 100, MaxDepth: 1000}
	for _, shape := range [][3]string{
		{"", "- a-b\n", ""}, {"", "-\n", ""}, {"", "-\u2028", ""}, {"", "a: 1\n", ""}, {"", "? a\n", ""},
		{"[", "a,", "]"}, {"{", "a,", "}"},
	} {
		doc := func(items int) string { return shape[0] + strings.Repeat(shape[1], items-len(shape[0])) + shape[2] }
		if _, err := Parse(t.Context(), doc(100), limits); err != nil {
			t.Errorf("%q at the limit: %v", shape, err)
		}
		var e *Error
		if _, err := Parse(t.Context(), doc(101), limits); !errors.As(err, &e) || !e.Limit || !strings.Contains(e.Cause, "limit of 100 keys") {
			t.Errorf("%q past the limit: got %v", shape, err)
		}
	}
}

func TestRepeatedKeyInLargeMapping(t *testing.T) {
	got, err := toJSON(lines(100, func(i int) string { return fmt.Sprint("k", i, ": 1") }) + "k1: 2")
	if !strings.HasPrefix(got, `{"k0":1,"k1":2,`) || !strings.HasSuffix(got, `"k99":1}`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestParseStringsKeepsScalarsAsWritten(t *testing.T) {
	v, err := ParseStrings(t.Context(), "no: 1.10\n010: [on, ~]\nempty:\n", Limits{})
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := v.MarshalJSON(); string(got) != `{"no":"1.10","010":["on","~"],"empty":null}` {
		t.Errorf("got %s", got)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{1, 100_000} {
		if _, err := Parse(ctx, strings.Repeat("- a\n", n), testLimits); !errors.Is(err, context.Canceled) {
			t.Errorf("%d lines: got %v", n, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range readings {
		f.Add(c.yaml)
	}
	f.Fuzz(func(t *testing.T, doc string) {
		if !utf8.ValidString(doc) {
			t.Skip("callers decode the text first")
		}
		got, err := toJSON(doc)
		var e *Error
		switch {
		case err == nil && !json.Valid([]byte(got)):
			t.Errorf("invalid JSON: %s", got)
		case err != nil && (!errors.As(err, &e) || e.Line < 1 || e.Line > len(doc)+1):
			t.Errorf("no line in %v", err)
		}
	})
}

// BenchmarkParse shows, by its rates, that time is linear in each shape.
func BenchmarkParse(b *testing.B) {
	for _, shape := range [][2]string{{"mapping", "key%d: 1"}, {"comments", "key%d:\n  # a\n  b: 1 # c"}, {"anchors", "- &a%[1]d {b: 1}\n- <<: *a%[1]d"}} {
		for _, n := range []int{10_000, 100_000} {
			doc := lines(n, func(i int) string { return fmt.Sprintf(shape[1], i) })
			b.Run(fmt.Sprint(shape[0], "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(doc)))
				for b.Loop() {
					if _, err := Parse(b.Context(), doc, Limits{MaxItems: 500_000, MaxDepth: 10, MaxBytes: 12 << 20}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
