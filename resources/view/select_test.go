package view_test

import (
	"encoding/json"
	"errors"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/theory/jsonpath"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

func selectURI(selector string) string {
	return "app://doc?select=" + strings.ReplaceAll(url.QueryEscape(selector), "+", "%20")
}

func checkSelect(t *testing.T, document string, wants map[string]string) {
	t.Helper()
	c := connect(t, 0, textRoute("doc", "application/json", document))
	for selector, want := range wants {
		if got := read(t, c, selectURI(selector))[0]; got.Text != want || got.MIMEType != "application/json" {
			t.Errorf("%s: got %s (%s), want %s", selector, got.Text, got.MIMEType, want)
		}
	}
}

// The documents and queries of the next three tests are the examples of RFC 9535
// (Gössner, Normington and Bormann, 2024). Where it allows several orders, ours
// is the document's.
func TestSelectBookstore(t *testing.T) {
	books := []string{
		`{"category":"reference","author":"Nigel Rees","title":"Sayings of the Century","price":8.95}`,
		`{"category":"fiction","author":"Evelyn Waugh","title":"Sword of Honour","price":12.99}`,
		`{"category":"fiction","author":"Herman Melville","title":"Moby Dick","isbn":"0-553-21311-3","price":8.99}`,
		`{"category":"fiction","author":"J. R. R. Tolkien","title":"The Lord of the Rings","isbn":"0-395-19395-8","price":22.99}`,
	}
	array := func(items ...string) string { return "[" + strings.Join(items, ",") + "]" }
	const bicycle, authors = `{"color":"red","price":399}`, `["Nigel Rees","Evelyn Waugh","Herman Melville","J. R. R. Tolkien"]`
	checkSelect(t, `{ "store": { "book": `+array(books...)+`, "bicycle": `+bicycle+` } }`, map[string]string{
		"$.store.book[*].author": authors,
		"$..author":              authors,
		"$.store.*":              array(array(books...), bicycle),
		"$.store..price":         "[8.95,12.99,8.99,22.99,399]",
		"$..book[2]":             array(books[2]),
		"$..book[2].author":      `["Herman Melville"]`,
		"$..book[2].publisher":   "[]",
		"$..book[-1]":            array(books[3]),
		"$..book[0,1]":           array(books[:2]...),
		"$..book[:2]":            array(books[:2]...),
		"$..book[?@.isbn]":       array(books[2:]...),
		"$..book[?@.price<10]":   array(books[0], books[2]),
	})
}

func TestSelectExamples(t *testing.T) {
	checkSelect(t, `{"k": "v"}`, map[string]string{"$": `[{"k":"v"}]`})
	checkSelect(t, `{"o": {"j j": {"k.k": 3}}, "'": {"@": 2}}`, map[string]string{
		`$.o['j j']`: `[{"k.k":3}]`, `$.o['j j']['k.k']`: "[3]", `$.o["j j"]["k.k"]`: "[3]", `$["'"]["@"]`: "[2]",
	})
	checkSelect(t, `{"o": {"j": 1, "k": 2}, "a": [5, 3]}`, map[string]string{
		"$[*]": `[{"j":1,"k":2},[5,3]]`, "$.o[*]": "[1,2]", "$.o[*, *]": "[1,2,1,2]", "$.a[*]": "[5,3]",
	})
	checkSelect(t, `["a","b"]`, map[string]string{"$[1]": `["b"]`, "$[-2]": `["a"]`})
	checkSelect(t, `["a", "b", "c", "d", "e", "f", "g"]`, map[string]string{
		"$[1:3]": `["b","c"]`, "$[5:]": `["f","g"]`, "$[1:5:2]": `["b","d"]`, "$[5:1:-2]": `["f","d"]`,
		"$[::-1]": `["g","f","e","d","c","b","a"]`, "$[0, 3]": `["a","d"]`, "$[0:2, 5]": `["a","b","f"]`, "$[0, 0]": `["a","a"]`,
	})
	const a, o = `[3,5,1,2,4,6,{"b":"j"},{"b":"k"},{"b":{}},{"b":"kilo"}]`, `{"p":1,"q":2,"r":3,"s":5,"t":{"u":6}}`
	checkSelect(t, `{"a": `+a+`, "o": `+o+`, "e": "f"}`, map[string]string{
		"$.a[?@.b == 'kilo']":       `[{"b":"kilo"}]`,
		"$.a[?(@.b == 'kilo')]":     `[{"b":"kilo"}]`,
		"$.a[?@>3.5]":               "[5,4,6]",
		"$.a[?@.b]":                 `[{"b":"j"},{"b":"k"},{"b":{}},{"b":"kilo"}]`,
		"$[?@.*]":                   "[" + a + "," + o + "]",
		"$[?@[?@.b]]":               "[" + a + "]",
		"$.o[?@<3, ?@<3]":           "[1,2,1,2]",
		`$.a[?@<2 || @.b == "k"]`:   `[1,{"b":"k"}]`,
		`$.a[?match(@.b, "[jk]")]`:  `[{"b":"j"},{"b":"k"}]`,
		`$.a[?search(@.b, "[jk]")]`: `[{"b":"j"},{"b":"k"},{"b":"kilo"}]`,
		"$.o[?@>1 && @<4]":          "[2,3]",
		"$.o[?@.u || @.x]":          `[{"u":6}]`,
		"$.a[?@.b == $.x]":          "[3,5,1,2,4,6]",
		"$.a[?@ == @]":              a,
		"$[?length(@) < 3]":         `["f"]`,
		"$.a[?count(@.*) == 1].b":   `["j","k",{},"kilo"]`,
		"$[?value(@..u) == 6]":      "[" + o + "]",
	})
	const all = `[{"j":1,"k":2},[5,3,[{"j":4},{"k":6}]],1,2,5,3,[{"j":4},{"k":6}],{"j":4},{"k":6},4,6]`
	checkSelect(t, `{"o": {"j": 1, "k": 2}, "a": [5, 3, [{"j": 4}, {"k": 6}]]}`, map[string]string{
		"$..j": "[1,4]", "$..[0]": `[5,{"j":4}]`, "$..[*]": all, "$..*": all, "$..o": `[{"j":1,"k":2}]`,
		"$.o..[*, *]": "[1,2,1,2]", "$.a..[0, 1]": `[5,3,{"j":4},{"k":6}]`,
	})
	checkSelect(t, `{"a": null, "b": [null], "c": [{}], "null": 1}`, map[string]string{
		"$.a": "[null]", "$.a[0]": "[]", "$.a.d": "[]", "$.b[0]": "[null]", "$.b[*]": "[null]", "$.b[?@]": "[null]",
		"$.b[?@==null]": "[null]", "$.c[?@.d==null]": "[]", "$.null": "[1]",
	})
}

func TestSelectComparisons(t *testing.T) {
	wants := map[string]string{}
	for _, comparison := range []string{
		"$.absent1 == $.absent2", "$.absent1 <= $.absent2", "$.absent != 'g'", "1 <= 2", "'a' <= 'b'", "$.obj != $.arr",
		"$.obj == $.obj", "$.arr == $.arr", "$.obj != 17", "$.obj <= $.obj", "$.arr <= $.arr", "true <= true",
	} {
		wants["$.obj[?"+comparison+"]"] = `["y"]`
	}
	for _, comparison := range []string{
		"$.absent == 'g'", "$.absent1 != $.absent2", "1 > 2", "13 == '13'", "'a' > 'b'", "$.obj == $.arr", "$.obj != $.obj",
		"$.arr != $.arr", "$.obj == 17", "$.obj <= $.arr", "$.obj < $.arr", "1 <= $.arr", "1 >= $.arr", "1 > $.arr", "1 < $.arr", "true > true",
	} {
		wants["$.obj[?"+comparison+"]"] = "[]"
	}
	checkSelect(t, `{"obj": {"x": "y"}, "arr": [2, 3]}`, wants)
}

func TestSelectKeepsTheDocumentsText(t *testing.T) {
	checkSelect(t, `{"z": [12345678901234567890123, 1.10, 1E+999, -0], "\u00e9\"": "<\u00e9\\", "a": 1, "a": [2]}`, map[string]string{
		"$.z[*]": "[12345678901234567890123,1.10,1E+999,-0]", "$.z[?@>1]": "[12345678901234567890123,1.10,1E+999]",
		`$['é"']`: `["<\u00e9\\"]`, "$.a": "[[2]]",
	})
}

func TestSelectFilterCorners(t *testing.T) {
	checkSelect(t, `[true, false, {"a":1}, {"a":2}, "ax", "a", "b", 1, "1", "a>b"]`, map[string]string{
		"$[?@>false]":                           "[]",
		"$[?@>=$[2]]":                           `[{"a":1}]`,
		"$[?@=='1']":                            `["1"]`,
		"$[?match(@,'a|b')]":                    `["a","b"]`,
		"$[?@=='a>b']":                          `["a>b"]`,
		"$[?!(@.a > 1) && (length(@) >= 1)][*]": "[1]",
		"$[?count(@[?@ > 1]) > 0, 0]":           `[{"a":2},true]`,
	})
}

func TestSelectOnUntypedJSONAndWithRanges(t *testing.T) {
	c := connect(t, 0, textRoute("doc", "text/plain", "\n{\"a\": [10, 20]}\n"))
	if got := read(t, c, "app://doc?bytes=1-2&lines=1&select=$.a[*]")[0]; got.Text != "10" || got.MIMEType != "text/plain" {
		t.Errorf("got %+v", got)
	}
}

func TestSelectSaysThatAListGoesOn(t *testing.T) {
	const next = "app://doc?cursor=abc"
	c := connect(t, 1000, textRoute("doc", "application/json", `{"items":[`+strings.Repeat("1,", 999)+`2],"next":"`+next+`"}`),
		textRoute("other", "application/json", `{"items":[1],"next":"`+next+`"}`))
	for uri, want := range map[string]bool{
		"app://doc?select=$.items[0]": true, "app://doc?select=$.items": true, "app://doc?select=$.next": false, "app://other?select=$.items": false,
	} {
		_, pages := follow(t, c, uri, 1000)
		for _, page := range pages {
			if got := strings.Contains(noteOf(page), "next page is "+next); got != want {
				t.Errorf("%s: got %s", uri, asJSON(page))
			}
		}
	}
}

// A mounted server writes its own URIs, without the prefix that it is served under.
func TestSelectOnAPageUnderAPrefix(t *testing.T) {
	c := connect(t, 1000, textRoute("up/db://users", "application/json", `{"items":[1],"next":"db://users?cursor=abc"}`))
	_, pages := follow(t, c, "app://up/db://users?select=$.items", 1000)
	if !strings.Contains(asJSON(pages[0]), "next page is app://up/db://users?cursor=abc") {
		t.Errorf("got %s", asJSON(pages[0]))
	}
}

func TestCostlySelectorsAreRefused(t *testing.T) {
	deep := strings.Repeat("[", 40) + `"` + strings.Repeat("x", 100_000) + `"` + strings.Repeat("]", 40)
	mux := newMux(t, resources.Options{View: view.New(0), MaxResultBytes: 300_000}, textRoute("doc", "application/json", deep))
	for selector, want := range map[string]string{
		"$..*..*":                                  "matches over 300000 bytes",
		"$" + strings.Repeat("[0,0]", 30):          "matches over 300000 bytes",
		"$[?@" + strings.Repeat("[0,0]", 30) + "]": "limit of 512 MiB",
		"$..[?search(@,'(0123456789x){1000}')]":    "over 10000 characters",
		"$" + strings.Repeat(".a", 600):            "bytes long",
		"stats":                                    "select=$.stats",
	} {
		_, err := mux.Read(t.Context(), selectURI(selector))
		if !errors.Is(err, resources.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", selector, err, want)
		}
	}
}

func TestPathFromTheRootIsFollowedOnce(t *testing.T) {
	checkSelect(t, `{"many":["`+strings.Repeat("x", 1<<20)+`"`+strings.Repeat(",0", 1000)+",1]}", map[string]string{"$.many[?@==count($.*)]": "[1]"})
}

func TestPatterns(t *testing.T) {
	checkSelect(t, `["a", "b", "ab", "a\rb", "a\nb", "axb", "a)|(b", 1]`, map[string]string{
		"$[?match(@,'a)|(b')]":  "[]",
		"$[?search(@,'a)|(b')]": "[]",
		"$[?search(@,'[')]":     "[]",
		"$[?match(@,1)]":        "[]",
		"$[?match(@,'a.b')]":    `["axb"]`,
		"$[?match(@,$[2])]":     `["ab"]`,
		"$[?!search(@,'a|b')]":  "[1]",
	})
}

func TestLongIntegersAreComparedExactly(t *testing.T) {
	checkSelect(t, `[9007199254740992, 9007199254740993, -9007199254740993, -0, 1.0]`, map[string]string{
		"$[?@==9007199254740993]": "[9007199254740993]", "$[?@>9007199254740992]": "[9007199254740993]",
		"$[?@< -9007199254740992]": "[-9007199254740993]", "$[?@==0]": "[-0]", "$[?@==1]": "[1.0]",
	})
}

// smallObjects is 8 MB that would decode to over 300 MB.
var smallObjects = "[" + strings.Repeat(`{"a":0},`, 1_000_000) + `{"a":1}]`

// With 4 copies counted for each, and 48 MiB in flight, 64 at once stay far
// under 768 MiB: BenchmarkSelect64AtOnce measures that.
func TestFilterDecodesNothing(t *testing.T) {
	mux := newMux(t, resources.Options{View: view.New(0)}, textRoute("doc", "application/json", smallObjects))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	res, err := mux.Read(t.Context(), selectURI("$[?@.a==1]"))
	runtime.ReadMemStats(&after)
	if err != nil || res.Contents[0].Text != `[{"a":1}]` {
		t.Fatalf("got %v, %v", res, err)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 12*uint64(len(smallObjects)) {
		t.Errorf("it allocated %d bytes for %d", used, len(smallObjects))
	}
}

func TestSlowPatternIsRefused(t *testing.T) {
	c := connect(t, 0, textRoute("doc", "application/json", `["`+strings.Repeat("a", 4<<20)+`"]`))
	wantError(t, c, selectURI("$[?search(@,'a{1000}b')]"), invalid, "would take too long", "limit")
}

// Our walk must match what the library's does, apart from the order. Selectors
// that use what we mend in the library only have to be answered.
func FuzzSelect(f *testing.F) {
	const document = `{"a":[1,"x",{"b":[null,true]},[]],"c\"":{"b":2.50}}`
	for _, selector := range []string{"$..b", "$.a[-1:0:-2,0]", "$..[?@.b[1]==true]", "$.*[?@>=1||length(@)<=1]", `$["c\""].*`,
		`$..[?!(@.b!=$['c"'].b)&&count(@.*)<2,?value(@..b)=='x]']`, "$.a[?@[?@[0]==null]||search(@,'.')]", "$..[?@==$.a[2]]"} {
		f.Add(document, selector)
	}
	f.Fuzz(func(t *testing.T, document, selector string) {
		mux := newMux(t, resources.Options{View: view.New(0)}, textRoute("doc", "application/json", document))
		res, err := mux.Read(t.Context(), selectURI(selector))
		if err != nil {
			if !errors.Is(err, resources.ErrInvalid) {
				t.Fatal(err)
			}
			return
		}
		var value any
		var got []any
		if json.Unmarshal([]byte(document), &value) != nil {
			return // a number is out of range
		}
		if err := json.Unmarshal([]byte(res.Contents[0].Text), &got); err != nil {
			t.Fatalf("%v: %s", err, res.Contents[0].Text)
		}
		hasRepeatedKeys := strings.Count(asJSON(value), `":`) != strings.Count(strings.Join(strings.Fields(document), ""), `":`)
		if hasRepeatedKeys || strings.Contains(selector, ">") || strings.Contains(selector, "<=") || strings.Contains(selector, "match") {
			return
		}
		sorted := func(values []any) (texts []string) {
			for _, v := range values {
				texts = append(texts, asJSON(v))
			}
			slices.Sort(texts)
			return texts
		}
		if want := jsonpath.MustParse(selector).Select(value); !slices.Equal(sorted(got), sorted(want)) {
			t.Fatalf("got %s, want %s", asJSON(got), asJSON(want))
		}
	})
}
