package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/gittest"
)

// A planter makes up secrets, and the text around them.
type planter struct {
	*rand.Rand
	secrets []string
}

func (p *planter) pick(from ...string) string { return from[p.IntN(len(from))] }

// plant puts a new secret for each § in text. For each ¤ it puts one in a form
// that counts in any file, and for each ¶ the name of a secret.
func (p *planter) plant(text string) string {
	return regexp.MustCompile(`[§¤¶]`).ReplaceAllStringFunc(text, func(mark string) string {
		switch mark {
		case "¶":
			return p.pick("password", "api_key", "clientSecret", "DB_PASS", "SigningKey", "authToken", "rocommunity")
		case "¤":
			return p.plant(p.pick("postgres://app:§@db.example.test/shop", "https://§@git.example.test/a.git", "gh"+"p_§", "https://h.example.test/a?token=§"))
		}
		var secret []byte
		for range 8 {
			secret = append(secret, byte('A'+p.IntN(26)), byte('0'+p.IntN(10)), byte('a'+p.IntN(26)))
		}
		p.secrets = append(p.secrets, string(secret))
		return string(secret)
	})
}

func (p *planter) plantAll(texts map[string]string) map[string]string {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		texts[name] = p.plant(texts[name])
	}
	return texts
}

// plantProject makes a repository that every group has a use for. If it is
// broken, the files that the groups parse have a fault beside a secret.
func (p *planter) plantProject(t *testing.T, broken bool) (dir string, paths []string) {
	const key = "-----BEGIN PRIVATE" + " KEY-----\n§§§\n§\n-----END PRIVATE" + " KEY-----\n"
	tracked := map[string]string{
		".gitignore":                        "local.*\n",
		"conf/app.yaml":                     "host: visible\n¶: §\nnested:\n  ¶: |\n    §\n",
		"conf/app.json":                     `{"host": "visible", "a": [{"¶": "§"}], "u": "¤"}`,
		"conf/app.xml":                      "<a><¶>§</¶><b ¶=\"§\"/>{% set x = 1 %}</a>\n",
		"conf/latin1.properties":            "caf\xe9=1\n¶=§\n",
		"conf/app.ini.j2":                   "host = {{ host }}\n¶ = §\n{% set u = '¤' %}{{ u | uper }}{# ¤ #}\n{% include '¤' %}",
		"src/main.go":                       "// Package main uses ¤\npackage main\n\n// URL is ¤\nconst URL = \"¤\"\n\nconst Key = `" + key + "`\n",
		"deploy/key":                        key,
		"deploy/id_rsa":                     "§\n",
		"deploy/prod.tfvars":                "a = \"§\"\n",
		"prod.env":                          "A=§\n",
		"skills/a/SKILL.md":                 "---\nname: a\ndescription: d\n---\nGo.\n",
		"skills/a/tls.key":                  "§\n",
		"aam.yaml":                          "name: a\nversion: 1.0.0\ndescription: ¤\n¶: §\n",
		".aam/config.yaml":                  "registries:\n  - name: r\n    url: https://§@r.example.test/§/x\n    type: http\n",
		".air/air-config.json":              `{"version": "2.0.0", "name": "a", "mode": "mixed", "¶": "§", "goals": ["¤"]}`,
		".air/context/a.md":                 "Use ¤\n",
		".air/tasks/20260303-001-0940-a.md": "# Task: Use ¤\n",
		"go.mod":                            "module example.test/a\n\ngo 1.25\n",
		"package.json":                      `{"name": "a", "config": {"¶": "§"}, "dependencies": {"a": "git+https://§@git.example.test/a.git"}}`,
		"package-lock.json": `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"a": "1"}},
			"node_modules/a": {"version": "1.0.0", "resolved": "https://r.example.test/§/a/-/a-1.0.0.tgz"}}}`,
		".npmrc":             "registry=https://r.example.test/§/\n//r.example.test/:_authToken=§\n//r.example.test/:username=§\n",
		"pyproject.toml":     "[project]\nname = \"a\"\n[[tool.uv.index]]\nname = \"r\"\nurl = \"https://u:§@r.example.test/§/simple\"\n",
		"uv.lock":            "version = 1\n[[package]]\nname = \"a\"\nversion = \"1.0\"\nsource = { registry = \"https://u:§@r.example.test/simple\" }\n",
		"Cargo.toml":         "[package]\nname = \"b\"\nversion = \"1.0.0\"\n[package.metadata]\n¶ = \"§\"\n",
		"Cargo.lock":         "version = 4\n[[package]]\nname = \"a\"\nversion = \"1.0.0\"\nsource = \"git+https://u:§@git.example.test/a#0\"\n",
		".cargo/config.toml": "[registries.r]\nindex = \"sparse+https://r.example.test/§/\"\ntoken = \"§\"\n",
	}
	if broken {
		for _, name := range []string{"aam.yaml", ".aam/config.yaml", ".air/air-config.json", "package.json", "package-lock.json", "conf/app.json"} {
			tracked[name] += "\n\"¶\": \"§\" ¤: ["
		}
		for _, name := range []string{"pyproject.toml", "uv.lock", "Cargo.toml", ".cargo/config.toml", "conf/app.ini.j2"} {
			tracked[name] += "\n{% ¤\n¶ = §\n"
		}
		tracked["go.mod"] += "replace a => ¤ b c\n"
	}
	later := map[string]string{
		"conf/app.yaml":               tracked["conf/app.yaml"] + "¶: §\n",
		"prod.env":                    "A=§\n",
		".env":                        "A=§\n",
		".notes":                      "§\n",
		"local.j2":                    "{{ a }} §\n",
		"skills/a/local.md":           "§\n",
		"node_modules/a/package.json": `{"name": "a", "version": "1.0.0", "description": "¤"}`,
		"node_modules/a/.env":         "A=§\n",
		"node_modules/a/index.js":     "connect('¤')\n",
	}
	dir = t.TempDir()
	gittest.Init(t, dir)
	gittest.Write(t, dir, p.plantAll(tracked))
	gittest.Commit(t, dir)
	gittest.Write(t, dir, p.plantAll(later))
	maps.Copy(tracked, later)
	paths = append(slices.Sorted(maps.Keys(tracked)), ".git/config")
	if os.Symlink("conf/app.yaml", dir+"/a.txt") == nil && os.Symlink("prod.env", dir+"/b.j2") == nil {
		paths = append(paths, "a.txt", "b.j2")
	}
	return dir, paths
}

// A seeker asks a server for all that it can, and looks for secrets in the answers.
type seeker struct {
	t *testing.T
	*client
	secrets []string
	asked   map[string]bool
	heard   strings.Builder
}

func (s *seeker) look(what string, answer any, err error) string {
	text := fmt.Sprintf("%s %v", check.Value(json.Marshal([]any{answer, err})), err)
	if res, ok := answer.(*mcp.ReadResourceResult); ok && res != nil {
		text += string(res.Contents[0].Blob)
	}
	for _, secret := range s.secrets {
		if at := max(strings.Index(text, secret[:8]), strings.Index(text, secret[len(secret)-8:])); at >= 0 {
			s.t.Errorf("%s shows a secret: %s", what, text[max(0, at-150):min(len(text), at+40)])
		}
	}
	s.heard.WriteString(text)
	return text
}

var linkInAnswer = regexp.MustCompile(`\b(?:file|aam|air|crinkle|skill|go|npm|python|cargo)://[^"\\\s{]*`)

// read also reads what the answer links to, but for the built-in documentation.
func (s *seeker) read(uri string) {
	if s.asked[uri] || strings.HasPrefix(uri, "crinkle://docs") {
		return
	}
	s.asked[uri] = true
	res, err := s.ReadResource(s.t.Context(), &mcp.ReadResourceParams{URI: uri})
	for _, link := range linkInAnswer.FindAllString(s.look(uri, res, err), -1) {
		s.read(link)
	}
}

func (s *seeker) call(tool string, arguments map[string]any) {
	res, err := s.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	s.look(fmt.Sprint(tool, arguments), res, err)
}

// tryTemplates completes the first variable of each template, and reads it with every value.
func (s *seeker) tryTemplates(paths []string) {
	variable := regexp.MustCompile(`\{\+?(\w+)\}`)
	for template, err := range s.ResourceTemplates(s.t.Context(), nil) {
		s.look("the templates", template, err)
		pattern, _, _ := strings.Cut(template.URITemplate, "{?")
		name := variable.FindStringSubmatch(pattern)
		if name == nil {
			s.read(pattern)
			continue
		}
		values := []string{"a", "a/", "example.test/a/src", "example.test/a/src?symbol=Key"}
		for _, prefix := range []string{"", ".", "conf/", "a/"} {
			res, err := s.Complete(s.t.Context(), &mcp.CompleteParams{
				Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template.URITemplate},
				Argument: mcp.CompleteParamsArgument{Name: name[1], Value: prefix},
			})
			if s.look("completing "+pattern, res, err); err == nil {
				values = append(values, res.Completion.Values...)
			}
		}
		if name[1] == "path" {
			values = append(append(values, paths...), "a/tls.key", "a/local.md", "a@1.0.0/.env")
		}
		for _, value := range values {
			s.read(strings.Replace(pattern, name[0], value, 1))
		}
	}
}

func TestNoPlantedSecretGetsOut(t *testing.T) {
	for seed := range uint64(2) {
		p := &planter{Rand: rand.New(rand.NewPCG(seed, 0))}
		broken := seed%2 == 1
		dir, paths := p.plantProject(t, broken)
		var log bytes.Buffer
		cmd := mcpres(t, "serve", "-assistant", "-v", "-dir", dir, "-groups", strings.Join(slices.DeleteFunc(allGroupNames(), func(name string) bool {
			return name == libregnumGroup.name // It reads no files.
		}), ","))
		cmd.Stderr = &log
		s := &seeker{t: t, client: connect(t, &mcp.CommandTransport{Command: cmd}, versions[0]), secrets: p.secrets, asked: map[string]bool{}}

		for resource, err := range s.Resources(t.Context(), nil) {
			s.look("the list", resource, err)
			s.read(resource.URI)
		}
		s.tryTemplates(paths)
		for _, path := range paths {
			start := p.IntN(40)
			for _, query := range []string{fmt.Sprint("lines=", 1+p.IntN(4), "-"), fmt.Sprint("bytes=", start, "-", start+60), "select=$..*", "grep=.&context=1"} {
				s.read("file:///" + path + "?" + query)
			}
			s.call("read_resource", map[string]any{"uri": "file:///" + path, "lines": "-2"})
		}
		// No reply repeats this pattern, so any match is a secret that was found.
		guess := "file:///?grep=" + url.QueryEscape(`([A-Z][0-9][a-z]){4}`)
		res, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: guess + "&count=true"})
		contains(t, s.look(guess, res, err), `\"matches\":[]`)
		for tool, err := range s.Tools(t.Context(), nil) {
			check.Must(t, err)
			s.call(tool.Name, map[string]any{})
		}
		s.call("search_resources", map[string]any{"query": "a"})
		// A secret that the client sends may come back to it, but stays out of the log.
		sent := len(p.secrets)
		_, _ = s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: p.plant("file:///§/a?grep=§&token=§")})
		s.secrets = append(s.secrets, p.secrets[sent:]...)

		check.Must(t, s.Close())
		s.look("the log", log.String(), nil)
		// The seeker must have reached the places where the secrets are.
		for _, sign := range []string{"host: visible", "mcpres/masked", "diff --git", "r.example.test/***", "uri=file:///conf/app.yaml"} {
			if !broken && !strings.Contains(s.heard.String(), sign) {
				t.Errorf("no answer has %q", sign)
			}
		}
	}
}
