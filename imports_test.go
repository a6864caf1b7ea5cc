package mcpres_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/mcpres/mcpres/"

func goList(t *testing.T, args ...string) string {
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// layers are the parts of the module, from the bottom. A package is in the
// layer of its longest prefix, and may import its own layer and those below.
var layers = []string{
	"internal", "router", "resources/internal", "resources", "providers",
	"internal/testing", "examples", "internal/harness",
}

func layerOf(t *testing.T, pkg string) int {
	layer := -1
	for i, prefix := range layers {
		if strings.HasPrefix(pkg+"/", module+prefix+"/") && (layer < 0 || len(prefix) > len(layers[layer])) {
			layer = i
		}
	}
	if layer < 0 {
		t.Fatalf("%s is in no layer", pkg)
	}
	return layer
}

func TestImportsPointOneWay(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		fields := strings.Fields(line)
		for _, imported := range fields[1:] {
			if strings.HasPrefix(imported, module) && layerOf(t, imported) > layerOf(t, fields[0]) {
				t.Errorf("%s imports %s, which is above it", fields[0], imported)
			}
		}
	}
}

// These libraries have no limits of their own, so each has one importer that does.
func TestParsersAreReachedThroughTheirLimits(t *testing.T) {
	importers := map[string]string{"gopkg.in/yaml.v3": "yamljson", "github.com/BurntSushi/toml": "tomlfile"}
	for line := range strings.Lines(goList(t, "-f", `{{.Name}} {{join .Imports " "}}`, "./...")) {
		fields := strings.Fields(line)
		for _, imported := range fields[1:] {
			if want := importers[imported]; want != "" && want != fields[0] {
				t.Errorf("%s imports %s, and should use %s", fields[0], imported, want)
			}
		}
	}
}

func TestTheCoreLinksNothingHeavy(t *testing.T) {
	const heavy = `yaml|fsnotify|jsonpath|opentelemetry|oidc|(?m)^image`
	for packages, banned := range map[string]string{
		"./providers/config": `fsnotify`,
		"./router":           `modelcontextprotocol`,
		"./resources":        heavy,
		"./resources/serve":  heavy,
	} {
		if found := regexp.MustCompile(banned).FindString(goList(t, "-deps", packages)); found != "" {
			t.Errorf("%s depends on %s", packages, found)
		}
	}
}
