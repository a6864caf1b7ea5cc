package dialect

// Foreign are the languages that are most often found beside Jinja. The list need
// not be whole, since a file is held to Jinja only on evidence. It outweighs weak
// evidence, and gives a name to what is not checked.
//
// Their markers claim a file unless it shows a sign of [Plain]. Their signs are
// looked for only in a file that Jinja cannot parse.
var Foreign = []*Dialect{
	{
		Name: "django", NotJinja: "in Django's template language",
		Markers: []Marker{
			{Name: "manage.py", Contains: []string{"django"}, Claims: words("**/templates/**")},
			{Name: "*.py", Contains: []string{"from django", "import django"}, Claims: words("templates/**")},
		},
		Signs: []Sign{{Contains: []string{"{% load ", "{% csrf_token", "{% blocktrans", "{% translate ", "{% empty", "{% url ", "{% static ", "block.super", "forloop.counter"}}},
	},
	{
		Name: "go", NotJinja: "in Go's template language",
		Signs: []Sign{{Contains: []string{"{{ .", "{{.", "{{- .", "{{ end }}", "{{end}}", "{{- end", "{{/*", "{{- /*", "{{ partial ", "{{ template ", "{{ define "}}},
	},
	{
		Name: "liquid", NotJinja: "in Liquid",
		Signs: []Sign{{Contains: []string{"% assign ", "%- assign ", "endcapture", "endunless", "relative_url", "| append:", "| prepend:"}}},
	},
	{
		Name: "twig", NotJinja: "in Twig",
		Signs: []Sign{{Contains: []string{"endapply", "endembed", "endspaceless", ".twig", "{{ parent()"}}},
	},
	{
		Name: "handlebars", NotJinja: "in Handlebars or Mustache",
		Signs: []Sign{{Contains: []string{"{{/", "{{>"}}},
	},
	{
		Name: "javascript", NotJinja: "in a JavaScript framework's template language",
		Signs: []Sign{{Contains: []string{" v-if=", " v-for=", " v-model=", " *ng", " ng-", "@if (", "@for ("}}},
	},
}

// These stand for the other files that are not checked.
var (
	Unknown = &Dialect{NotJinja: "not known to be Jinja"}
	Script  = &Dialect{NotJinja: "in the language that the first line names"}
	Copied  = &Dialect{NotJinja: "copied without being rendered"}
)

// OtherPlatforms mark a project that is not in Python. Its templates may be in
// Tera, Nunjucks or another of Jinja's relatives, whose tags look the same.
var OtherPlatforms = words("package.json composer.json Cargo.toml go.mod pom.xml build.gradle build.gradle.kts Gemfile _config.yml _layouts config.toml zola.toml")

// PythonProjects mark a project that is.
var PythonProjects = words("pyproject.toml setup.py requirements.txt Pipfile")
