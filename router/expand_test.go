package router_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/refdata"
	"github.com/mcpres/mcpres/router"
)

func TestExpand(t *testing.T) {
	vars := map[string]any{"s": "é /", "none": "", "l": []string{"a", "b"}, "m": map[string]string{"k": "v", "j": ""}}
	for template, want := range map[string]string{
		"é{s}":            "%C3%A9%C3%A9%20%2F",
		"{+s}{#s:1}":      "%C3%A9%20/#%C3%A9",
		"{/l*}{.l}":       "/a/b.a,b",
		"{;none,m*,gone}": ";none;j;k=v",
		"{?l*,none}{&m}":  "?l=a&l=b&none=&m=j,,k,v",
	} {
		if got, err := router.Expand(template, vars); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", template, got, err, want)
		}
	}
	if _, err := router.Expand("{n}", map[string]any{"n": 1}); err == nil || !strings.Contains(err.Error(), `"n": got int`) {
		t.Errorf("an int: got %v", err)
	}
}

func TestExpandPublicSuite(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(refdata.Path(t, "uritemplate"), "*.json"))
	count := 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var groups map[string]struct {
			Variables map[string]any
			Testcases [][2]any
		}
		if err := json.Unmarshal(data, &groups); err != nil {
			t.Fatal(err)
		}
		for _, group := range groups {
			for name, value := range group.Variables {
				group.Variables[name] = suiteValue(value)
			}
			for _, c := range group.Testcases {
				count++
				got, err := router.Expand(c[0].(string), group.Variables)
				accepted, _ := c[1].([]any)
				if mustFail := c[1] == false; (err != nil) != mustFail || !mustFail && c[1] != got && !slices.Contains(accepted, any(got)) {
					t.Errorf("%s: got %q, %v; want %v", c[0], got, err, c[1])
				}
			}
		}
	}
	if count != 270 {
		t.Errorf("ran %d cases, want 270", count)
	}
}

func suiteValue(value any) any {
	switch value := value.(type) {
	case float64:
		return fmt.Sprint(value)
	case []any:
		list := []string{}
		for _, item := range value {
			list = append(list, item.(string))
		}
		return list
	case map[string]any:
		pairs := map[string]string{}
		for key, item := range value {
			pairs[key] = item.(string)
		}
		return pairs
	}
	return value
}

func TestURI(t *testing.T) {
	for _, c := range []struct{ pattern, values, want string }{
		{"App://é/{x}", "x=a/b é", "App://%C3%A9/a%2Fb%20%C3%A9"},
		{"a://f/{+p}", "p=a/b?c#d%41@", "a://f/a/b%3Fc%23d%2541@"},
		{"a://r/{a}-{b}", "a=x-y|b=z", "a://r/x-y-z"},
		{"a://r/{a}-{b}", "a=x|b=y-z", "a://r/x-y%2Dz"},
		{"a://d/{+p}{.e}", "p=a/b.c", "a://d/a/b%2Ec"},
		{"a://d{/x}/{+p}", "p=a/b", "a://d/a%2Fb"},
		{"a://q{?a,b*}&t=j", "b=1|a=&|b=", "a://q?a=%26&b=1&b=&t=j"},
		{"a://f{/p*}{#x}", "p=1|p=2/3|x=a/b", "a://f/1/2%2F3#a/b"},
		{"a://f/{x}", "", `needs a value for "x"`},
		{"a://f/{x}", "x=", `needs a value for "x"`},
		{"a://f/{x}", "x=1|y=2", `no variable "y"`},
		{"a://f/{x}", "x=1|x=2", "cannot hold"},
		{"a://f/{x:2}", "x=abc", "cannot hold"},
		{"a://f{/x,y}", "y=1", "cannot hold"},
		{"a://f{/p*}", "p=1|p=", "cannot hold"},
	} {
		var values router.Values
		for pair := range strings.SplitSeq(c.values, "|") {
			if name, text, ok := strings.Cut(pair, "="); ok {
				values = append(values, router.Value{Name: name, Text: text})
			}
		}
		got, err := parse(t, c.pattern).URI(values)
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s with %s: got %q, %v; want %q", c.pattern, c.values, got, err, c.want)
		}
	}
}
