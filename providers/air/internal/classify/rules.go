package classify

import (
	"context"
	"slices"
	"strings"
)

// The tables are AIR's, in AIR's order, oddities included: both tools must
// store the same answer.

var languages = []struct{ name, extensions, files string }{
	{"Python", ".py", "requirements.txt setup.py pyproject.toml Pipfile"},
	{"JavaScript", ".js .jsx", "package.json yarn.lock pnpm-lock.yaml"},
	{"TypeScript", ".ts .tsx", "tsconfig.json"},
	{"Go", ".go", "go.mod go.sum"},
	{"Rust", ".rs", "Cargo.toml Cargo.lock"},
	{"Java", ".java", "pom.xml build.gradle gradlew"},
	{"Ruby", ".rb", "Gemfile Rakefile"},
	{"PHP", ".php", "composer.json"},
	{"C#", ".cs .csproj .sln", ""},
	{"Swift", ".swift", "Package.swift"},
	{"Kotlin", ".kt .kts", ""},
}

// These give indexes into languages.
var languageOfExtension, languageOfFile = func() (extensions, files map[string]int) {
	extensions, files = map[string]int{}, map[string]int{}
	for i, l := range languages {
		for ext := range strings.FieldsSeq(l.extensions) {
			extensions[ext] = i
		}
		for file := range strings.FieldsSeq(l.files) {
			files[file] = i
		}
	}
	return extensions, files
}()

// frameworks returns the frameworks that the top files show.
func (t topFolder) frameworks(ctx context.Context) []string {
	python := strings.ToLower(t.text(ctx, "requirements.txt") + "\n" + t.text(ctx, "pyproject.toml"))
	node, isNode := strings.ToLower(t.text(ctx, "package.json")), t.has("package.json")
	var found []string
	for _, f := range []struct {
		name     string
		detected bool
	}{
		{"Django", t.has("manage.py") || strings.Contains(python, "django")},
		{"Flask", strings.Contains(python, "flask")},
		{"FastAPI", strings.Contains(python, "fastapi")},
		{"React", isNode},
		{"Vue", isNode},
		{"Angular", t.has("angular.json") || strings.Contains(node, "@angular")},
		{"Next.js", t.has("next.config.js") || strings.Contains(node, "next")},
		{"Express", isNode},
		{"Rails", strings.Contains(strings.ToLower(t.text(ctx, "Gemfile")), "rails")},
		{"Spring", t.has("pom.xml")},
		{"CDK", t.has("cdk.json") || t.has("app.py")},
		{"Lambda", strings.Contains(python, "mangum") || strings.Contains(python, "chalice")},
	} {
		if f.detected {
			found = append(found, f.name)
		}
	}
	return found
}

func stack(language string, frameworks []string) string {
	first := func(names ...string) string {
		for _, name := range names {
			if slices.Contains(frameworks, name) {
				return name
			}
		}
		return ""
	}
	parts := []string{language, first(frameworks...)}
	if cloud := first("Lambda", "CDK"); cloud != "" {
		parts = []string{language, first("FastAPI", "Flask", "Django", "Express"), cloud}
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "/")
}

func (t topFolder) docScore() int {
	return 5*count(t.has, "README.md", "mkdocs.yml") +
		20*count(t.hasFolder, "docs", "documentation", "wiki", "sphinx", "docusaurus")
}

func (t topFolder) serviceScore() int {
	return 10*count(t.has, "Dockerfile", "docker-compose.yml", "Procfile", "serverless.yml") +
		15*count(t.hasFolder, "kubernetes", "k8s", ".github/workflows", "terraform")
}

func (t topFolder) hasManifest() bool {
	return count(t.has, "setup.py", "pyproject.toml", "package.json", "Cargo.toml", "go.mod", "pom.xml") > 0
}

func count(has func(string) bool, names ...string) (n int) {
	for _, name := range names {
		if has(name) {
			n++
		}
	}
	return n
}
