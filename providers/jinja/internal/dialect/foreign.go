package dialect

// Foreign are the template languages that look like Jinja and are not.
//
// Their markers claim a file unless it shows one of [JinjaSigns]. Their signs
// are looked for only in a file that Jinja cannot parse, and that no marker claims.
var Foreign = []*Dialect{
	{
		Name: "django", Language: "Django's template language",
		Markers: []Marker{
			{Name: "manage.py", Contains: []string{"django"}, Claims: words("**/templates/**")},
			{Name: "*.py", Contains: []string{"from django", "import django"}, Claims: words("templates/**")},
		},
		Signs: []Sign{{Pattern: pattern(`\{%\s*(load \w|csrf_token\b|blocktrans|translate |empty\s*%|(url|static) ['"]|comment\s*%)|\{\{\s*(block\.super|forloop\.counter)`)}},
	},
	{
		Name: "go", Language: "Go's template language",
		Markers: []Marker{
			{Name: "Chart.yaml", Claims: words("templates/**")},
			{Name: "hugo.toml", Claims: words("**/layouts/**")},
		},
		Signs: []Sign{{Pattern: pattern(`\{\{-?\s*(\.[A-Za-z ]|\.\}|end\s*-?\}\}|(define|template|partial|block) "|(range|if|with) [.$]|\$\w* ?:=|/\*)`)}},
	},
	{
		Name: "liquid", Language: "Liquid",
		Markers: []Marker{{Name: "_config.yml", Claims: words("{_layouts,_includes}/**")}},
		Signs:   []Sign{{Pattern: pattern(`\{%-?\s*(assign|capture|unless|case|render|seo) |\{%-?\s*include [\w/-]+\.html|\|\s*(relative_url|absolute_url|prepend:|append:)`)}},
	},
	{
		Name: "twig", Language: "Twig",
		Signs: []Sign{{Pattern: pattern(`\{%-?\s*(apply|embed|spaceless|use|verbatim)\s|\.twig['"]|\{\{-?\s*parent\(\)`)}},
	},
	{
		Name: "handlebars", Language: "Handlebars or Mustache",
		Signs: []Sign{{Pattern: pattern(`\{\{~?([#^/][a-zA-Z]|> ?\w)`)}},
	},
	{
		Name: "javascript", Language: "a JavaScript framework's template language",
		Signs: []Sign{{Pattern: pattern(`\s(v-(if|for|model|bind|on)|\*ng(If|For)|ng-(app|if|repeat|model|click|controller))[=:]`)}},
	},
}

// Other stands for a language that a file's first line names, as "#!py" does.
var Other = &Dialect{Name: "other", Language: "the language that its first line names"}

// JinjaSigns are what only Jinja has. A Django project can use Jinja too.
var JinjaSigns = &Dialect{Signs: []Sign{
	{Files: words("**/jinja2/** **/jinja/**")},
	{Pattern: pattern(`\{%[-+]?\s*(macro \w+\(|set \w+ ?=|(from|import) ['"])|\{\{-?\s*[a-zA-Z][\w.]*\(`)},
}}
