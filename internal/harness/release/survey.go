package main

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"
)

// survey asks for all that the server lists, and for some things that it lacks.
func (f fixture) survey(c *client) {
	c.connect()
	resources := list(c.ask("resources/list", object{}), "resources")
	if len(resources) < f.minResources && c.err == nil {
		c.err = errors.New("the release lists too few resources: the fixture is broken")
	}
	for _, r := range resources {
		c.read(r.(object)["uri"].(string))
	}
	for _, t := range list(c.ask("resources/templates/list", object{}), "resourceTemplates") {
		c.surveyTemplate(t.(object)["uriTemplate"].(string), f.live)
	}
	for _, uri := range slices.Concat(f.uris, []string{"", "no scheme", "other://x", "x://" + strings.Repeat("a", 9000)}) {
		c.read(uri)
		c.callTool("read_resource", object{"uri": uri})
	}
	c.ask("resources/list", object{"cursor": "nonsense"})
	c.complete("ref/resource", "uri", "other://{x}", "x", "")
	c.ask("no/such/method", object{})

	c.callTool("list_resources", object{}) // before there are reviews, whose order is by chance
	for _, tool := range list(c.ask("tools/list", object{}), "tools") {
		name := tool.(object)["name"].(string)
		if name != "list_resources" {
			c.callTool(name, object{})
		}
		for _, arguments := range toolArguments[name] {
			c.callTool(name, arguments)
		}
	}
	c.callTool("no_such_tool", object{})
	c.surveyPrompts()
}

var toolArguments = map[string][]object{
	"air__status":    {{"include_resources": false, "include_tasks": false}, {"project_path": "../.."}},
	"air__review":    {{"focus": "security"}, {"pr": true}, {"pr": true, "base": "none"}, {"files": []string{"aam.yaml"}}, {"focus": "none"}},
	"air__classify":  {{"resource_name": "none"}, {"update_config": true}},
	"air__validate":  {{"check_type": "links"}, {"check_type": "structure"}, {"fix": true}},
	"list_resources": {{"cursor": "nonsense"}},
}

func (c *client) read(uri string) object { return c.ask("resources/read", object{"uri": uri}) }

func (c *client) callTool(name string, arguments object) object {
	return c.ask("tools/call", object{"name": name, "arguments": arguments})
}

func (c *client) complete(refType, refKey, ref, name, value string) []any {
	result := c.ask("completion/complete", object{"ref": object{"type": refType, refKey: ref}, "argument": object{"name": name, "value": value}})
	completion, _ := result["completion"].(object)
	return list(completion, "values")
}

var queryExpression = regexp.MustCompile(`\{\?.*`)

// surveyTemplate completes each variable. If the path has only one, it also reads
// each value that completion gives, a near miss and a value that does not exist.
func (c *client) surveyTemplate(pattern string, live bool) {
	template := uritemplate.MustNew(queryExpression.ReplaceAllString(pattern, ""))
	names := template.Varnames()
	// What the game's objects are called depends on how long it has run.
	if live && strings.Contains(pattern, "ecs/object") {
		c.complete("ref/resource", "uri", pattern, "id", "ferry")
		return
	}
	c.complete("ref/resource", "uri", pattern, "no_such_variable", "")
	for _, name := range names {
		c.complete("ref/resource", "uri", pattern, name, "s")
		values := c.complete("ref/resource", "uri", pattern, name, "")
		if len(names) > 1 || strings.HasPrefix(pattern, "air://review/") {
			continue
		}
		if len(values) > 0 {
			values = append(values, values[0].(string)+"x")
		}
		for _, value := range append(values, "does-not-exist") {
			uri, _ := template.Expand(uritemplate.Values{name: uritemplate.String(value.(string))}) // Strings always expand.
			if !c.hasRead(uri) {
				c.read(uri)
			}
		}
	}
}

func (c *client) hasRead(uri string) bool {
	return slices.ContainsFunc(c.exchanges, func(e exchange) bool {
		return e.method == "resources/read" && maps.Equal(e.params, object{"uri": uri})
	})
}

func (c *client) surveyPrompts() {
	for _, p := range list(c.ask("prompts/list", object{}), "prompts") {
		name := p.(object)["name"].(string)
		c.ask("prompts/get", object{"name": name})
		for _, a := range list(p.(object), "arguments") {
			argument := a.(object)["name"].(string)
			c.ask("prompts/get", object{"name": name, "arguments": object{argument: "security"}})
			c.complete("ref/prompt", "name", name, argument, "")
		}
	}
	c.ask("prompts/get", object{"name": "no-such-prompt"})
	c.complete("ref/prompt", "name", "no-such-prompt", "focus", "")
}
