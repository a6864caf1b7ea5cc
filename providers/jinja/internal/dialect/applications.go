package dialect

import "github.com/mcpres/mcpres/providers/jinja/internal/lexer"

// Applications are the dialects of Jinja. Where the markers of several are in
// one folder, the first that claims a file has it. The very first comes before any other.
var Applications = []*Dialect{cookiecutter, dbt, homeassistant, huggingface, nbconvert, sphinx, mkdocs, flask, salt, ansible}

// AnyPython is the Plugins of an application that any Python file can extend.
var AnyPython = []string{"**/*.py"}

const loadedByName = "the application itself loads templates by their names"

var everything = []string{"**"}

// Plain is Jinja with nothing added. Its signs are what Django and Liquid lack.
var Plain = &Dialect{
	Name: "none", Plugins: AnyPython, Loader: Loader{Roots: words("templates")},
	Signs: []Sign{
		{Files: words("**/jinja2/** **/jinja/**")},
		{Contains: JinjaPage.Contains},
		{Contains: []string{"("}, Pattern: pattern(`\{\{-?\s*[a-zA-Z][\w.]*\(`)},
	},
}

// JinjaPage shows that the other pages in a folder are likely to be Jinja too.
var JinjaPage = Marker{Name: "*.html", Contains: []string{
	"{% macro ", "{%- macro ", "{% set ", "{%- set ", "{% import ", "{%- import ", "{% from ", "{%- from ", "{{ super()",
}}

var cookiecutterFiles = words("?*cookiecutter[.[]*/** hooks/{pre,post}_gen_project.* templates/**")

var cookiecutter = &Dialect{
	Name:        "cookiecutter",
	Markers:     []Marker{{Name: "cookiecutter.json", Claims: cookiecutterFiles, Serves: cookiecutterFiles}},
	Tags:        map[string]string{"now": ""},
	Plugins:     AnyPython,
	Loader:      Loader{Roots: words("templates")},
	Answers:     "cookiecutter",
	UsedOutside: "cookiecutter renders its hooks, and each file in the template's folder",
}

// AnsweringHooks are the hooks of a cookiecutter template that add to its answers.
var AnsweringHooks = []*Marker{
	{Name: "hooks/pre_gen_project.py", Contains: []string{"cookiecutter.update(", "cookiecutter.__setitem__(", "cookiecutter.setdefault("}},
	{Name: "hooks/pre_prompt.py", Contains: []string{"cookiecutter.json"}},
}

var homeassistant = &Dialect{
	Name: "homeassistant",
	Markers: []Marker{
		{Name: "configuration.yaml", Claims: words("custom_templates/**/*.jinja")},
		{Name: "hacs.json", Claims: words("*.jinja custom_templates/**/*.jinja")},
	},
	Signs: []Sign{
		{Files: words("**/custom_templates/**/*.jinja")},
		{Files: words("**/*.jinja"), Contains: []string{"states(", "is_state(", "state_attr("}},
	},
	Loader:      Loader{Roots: words("custom_templates"), RootsOnly: true, Open: true},
	Variables:   words("e pi tau"),
	UsedOutside: "templates that were entered in Home Assistant itself can import it",
}

var (
	ansibleFiles     = words("**/templates/** **/*.j2 **/*.jinja **/*.jinja2 **/*.yml **/*.yaml")
	ansibleTemplates = words("templates/**")
	playbookLines    = []string{"\n- hosts:", "\n  hosts:", "import_playbook:", "- hosts:"}
)

var ansible = &Dialect{
	Name: "ansible",
	Markers: []Marker{
		{Name: "tasks/main.yml", Claims: ansibleFiles, Serves: ansibleTemplates},
		{Name: "tasks/main.yaml", Claims: ansibleFiles, Serves: ansibleTemplates},
		{Name: "defaults/main.yml", Claims: ansibleFiles, Serves: ansibleTemplates},
		{Name: "ansible.cfg", Claims: ansibleFiles, Serves: words("roles/*/templates/**")},
		{Name: "galaxy.yml", Claims: ansibleFiles},
		{Name: "meta/runtime.yml", Claims: ansibleFiles},
		{Name: "ansible_collections", Claims: words("ansible_collections/**/*.{j2,yml,yaml}")},
		{Name: "roles", Claims: words("roles/*/{templates,tasks,handlers}/**"), Serves: words("roles/*/templates/**")},
		{Name: "group_vars", Claims: ansibleFiles},
		{Name: "host_vars", Claims: ansibleFiles},
		{Name: "playbooks", Claims: words("playbooks/**/*.{j2,yml,yaml}")},
		{Name: "*.yml", Contains: playbookLines, Claims: words("*.yml *.j2 {templates,tasks,handlers}/**/*.{j2,yml}")},
		{Name: "*.yaml", Contains: playbookLines, Claims: words("*.yaml *.j2 {templates,tasks,handlers}/**/*.{j2,yaml}")},
	},
	Signs: []Sign{{
		Files:    words("**/*.j2"),
		Contains: []string{lexer.HeaderPrefix, "ansible_managed", "inventory_hostname", "hostvars[", "ansible_facts"},
	}},
	Tasks:       words("**/tasks/**/*.{yml,yaml} **/handlers/**/*.{yml,yaml}"),
	Loader:      Loader{Roots: words("templates")},
	Plugins:     words("**/{filter,test}_plugins/**/*.py **/plugins/{filter,test}/**/*.py"),
	Collections: true,
	Variables: words(`ansible_managed ansible_facts ansible_check_mode ansible_play_batch ansible_play_hosts
		ansible_play_hosts_all ansible_version group_names groups hostvars inventory_dir inventory_file inventory_hostname
		inventory_hostname_short omit playbook_dir role_name role_path template_destpath template_fullpath template_host
		template_path template_run_date template_uid vars`),
}

var dbt = &Dialect{
	Name:    "dbt",
	Markers: []Marker{{Name: "dbt_project.yml", Claims: words("**/*.sql")}},
	Signs:   []Sign{{Files: words("**/*.sql"), Contains: []string{"{{ ref(", "{{ref(", "{{ source(", "{{ config(", "adapter.dispatch("}}},
	Tags: map[string]string{
		"test": "endtest", "data_test": "enddata_test", "snapshot": "endsnapshot",
		"materialization": "endmaterialization", "docs": "enddocs",
	},
	Macros: &GlobalMacros{
		ProjectFile: "dbt_project.yml", Packages: words("dbt_packages dbt_modules"), Ending: ".sql", Namespace: "dbt",
		Tags: words("test materialization"),
	},
	Variables: words(`adapter api builtins column compiled_code context database database_schemas dbt dbt_metadata_envs dbt_version
		defer_relation exceptions execute flags graph invocation_args_dict invocation_id model modules post_hooks pre_hooks
		project_name results run_started_at schema schemas selected_resources sql sql_now target this thread_id validation`),
}

var (
	importsFlask  = []string{"from flask", "import flask", "from quart"}
	requiresFlask = []string{"Flask", "flask"}
	flaskFiles    = words("**/templates/**/*.{html,htm,xml,jinja,jinja2,html.j2}")
)

var flask = &Dialect{
	Name: "flask",
	Markers: []Marker{
		{Name: "*.py", Contains: importsFlask, Claims: words("templates/**")},
		{Name: "requirements.txt", Contains: requiresFlask, Claims: flaskFiles},
		{Name: "pyproject.toml", Contains: requiresFlask, Claims: flaskFiles},
		{Name: "setup.py", Contains: requiresFlask, Claims: flaskFiles},
		{Name: "setup.cfg", Contains: requiresFlask, Claims: flaskFiles},
		{Name: "Pipfile", Contains: requiresFlask, Claims: flaskFiles},
	},
	Signs:   []Sign{{Contains: []string{"url_for(", "get_flashed_messages("}}},
	Tags:    map[string]string{"cache": "endcache", "assets": "endassets"},
	Plugins: AnyPython,
	Loader: Loader{Roots: words("templates"), RootsOnly: true, Outside: words(`
		admin/actions.html admin/base.html admin/index.html admin/layout.html admin/lib.html admin/master.html admin/static.html
		admin/file/form.html admin/file/list.html admin/model/create.html admin/model/details.html admin/model/edit.html
		admin/model/inline_field_list.html admin/model/inline_form.html admin/model/inline_list_base.html admin/model/layout.html
		admin/model/list.html admin/model/row_actions.html admin/model/modals/create.html admin/model/modals/details.html
		admin/model/modals/edit.html
		bootstrap/base.html bootstrap/fixes.html bootstrap/google.html bootstrap/pagination.html bootstrap/utils.html bootstrap/wtf.html
		bootstrap4/form.html bootstrap4/nav.html bootstrap4/pagination.html bootstrap4/table.html bootstrap4/utils.html
		bootstrap5/form.html bootstrap5/nav.html bootstrap5/pagination.html bootstrap5/table.html bootstrap5/utils.html
		security/_macros.html security/_menu.html security/_messages.html security/base.html
		appbuilder/base.html appbuilder/baselayout.html appbuilder/general/lib.html
		flask_user/_macros.html flask_user/_authorized_base.html flask_user/_public_base.html`)},
	Variables: words("config g request session current_user moment bootstrap"),
}

var huggingface = &Dialect{
	Name:        "huggingface",
	UsedOutside: loadedByName,
	Markers: []Marker{
		{Name: "tokenizer_config.json", Claims: words("**/*.jinja")},
		{Name: "chat_templates", Claims: words("chat_templates/**")},
		{Name: "additional_chat_templates", Claims: words("additional_chat_templates/**")},
		{Name: "chat_template.jinja", Claims: words("chat_template.jinja")},
	},
	Signs: []Sign{
		{Files: words("**/*chat_template*")},
		{Contains: []string{"add_generation_prompt", "raise_exception(", "bos_token", "eos_token", "endgeneration"}},
	},
	Tags: map[string]string{"generation": "endgeneration"},
}

var salt = &Dialect{
	Name: "salt",
	Markers: []Marker{
		{Name: "top.sls", Claims: everything, IsRoot: true},
		{Name: "FORMULA", Claims: everything, IsRoot: true},
		{Name: "*.sls", Claims: everything},
	},
	Signs:   []Sign{{Contains: []string{"salt['", `salt["`, "{% import_yaml", "{%- import_yaml"}}},
	Endings: words(".sls"),
	Shebang: true,
	Tags: map[string]string{
		"import_yaml": "", "import_json": "", "import_text": "",
		"load_yaml": "endload", "load_json": "endload", "load_text": "endload", "profile": "endprofile",
	},
	LoadingTags: words("import_yaml import_json import_text"),
	Loader:      Loader{RootsOnly: true, DotRelative: true, Open: true},
	Variables: words(`grains opts pillar proxy salt saltenv sls sls_path slscolonpath slsdotpath slspath
		tpldir tpldot tplfile tplpath tplroot`),
}

var sphinxLaTeX = Sign{Files: words("**/*.{tex,sty}{.jinja,_t}"), Contains: []string{"<%"}}

var sphinx = &Dialect{
	Name:        "sphinx",
	UsedOutside: loadedByName,
	Markers: []Marker{
		{Name: "theme.conf", Claims: everything, IsRoot: true},
		{Name: "theme.toml", Contains: []string{"inherit"}, Claims: everything, IsRoot: true},
		{Name: "conf.py", Claims: words("_*/** templates/** theme*/** **/*_t")},
		{Name: "themes/basic/layout.html", Claims: everything},
	},
	Signs:   []Sign{sphinxLaTeX, {Contains: []string{"pathto(", `extends "!`, `extends '!`}}},
	Endings: words(".css_t .js_t .html_t .xml_t .rst_t .tex_t .sty_t .py_t .pot_t"),
	Variants: []Variant{{sphinxLaTeX, lexer.Syntax{
		BlockStart: "<%", BlockEnd: "%>", VariableStart: "<%=", VariableEnd: "%>", CommentStart: "<#", CommentEnd: "#>",
	}}},
	Plugins: AnyPython,
	Loader: Loader{Roots: words("_templates"), RootsOnly: true, Open: true, Outside: words(`
		layout.html page.html genindex.html genindex-single.html genindex-split.html domainindex.html search.html searchbox.html
		searchfield.html globaltoc.html localtoc.html relations.html sourcelink.html defindex.html basic/layout.html
		basic/search.html basic/page.html classic/layout.html alabaster/layout.html`)},
	Blocks: words(`body body_tag content css doctype document extrahead footer header htmltitle linktags relbar1 relbar2
		relbaritems rootrellink scripts sidebar1 sidebar2 sidebarlogo sidebarrel sidebarsearch sidebarsourcelink sidebartoc`),
	Variables: words(`builder copyright docstitle embedded favicon_url file_suffix has_source language last_updated logo_url
		master_doc pagename project release rellinks root_doc shorttitle show_source sphinx_version version`),
}

var mkdocsFolders = words("**/{overrides,theme,custom_theme,theme_overrides}/**")

var mkdocs = &Dialect{
	Name:        "mkdocs",
	UsedOutside: loadedByName,
	Markers: []Marker{
		{Name: "mkdocs_theme.yml", Claims: everything, IsRoot: true},
		{Name: "mkdocs.yml", Claims: mkdocsFolders},
		{Name: "mkdocs.yaml", Claims: mkdocsFolders},
	},
	Signs:   []Sign{{Contains: []string{"config.site_name", "config.theme.", "config.extra."}}},
	Plugins: AnyPython,
	Loader: Loader{Roots: words("overrides custom_theme theme theme_overrides"), RootsOnly: true, Open: true,
		Outside: words("base.html main.html 404.html")},
	Blocks: words(`analytics announce config container content extrahead fonts footer header hero htmltitle libs next_prev
		outdated repo scripts search_button site_meta site_name site_nav styles tabs`),
	Variables: words("base_url build_date_utc config extra_css extra_javascript lang mkdocs_version nav page pages"),
}

var nbconvertLaTeX = Sign{Files: words("**/*.{j2,tplx}"), Contains: []string{"((*", "((="}}

var nbconvert = &Dialect{
	Name:        "nbconvert",
	UsedOutside: loadedByName,
	Markers: []Marker{
		{Name: "conf.json", Contains: []string{`"base_template"`, `"mimetypes"`}, Claims: everything},
		{Name: "base/null.j2", Claims: everything},
	},
	Signs:   []Sign{nbconvertLaTeX, {Contains: []string{"nb.cells", "block any_cell", "block codecell", "block markdowncell", "/index.html.j2"}}},
	Endings: words(".tpl .tplx"),
	Variants: []Variant{{nbconvertLaTeX, lexer.Syntax{
		BlockStart: "((*", BlockEnd: "*))", VariableStart: "(((", VariableEnd: ")))", CommentStart: "((=", CommentEnd: "=))",
	}}},
	Plugins: AnyPython,
	Loader: Loader{Roots: words("templates base"), Open: true, Outside: words(`
		null.j2 display_priority.j2 base.html.j2 index.html.j2 base.tex.j2 index.tex.j2 style_jupyter.tex.j2 mathjax.html.j2
		celltags.j2 base/null.j2 base/display_priority.j2 classic/base.html.j2 classic/index.html.j2 lab/base.html.j2
		lab/index.html.j2 latex/index.tex.j2 markdown/index.md.j2 python/index.py.j2 reveal/index.html.j2 rst/index.rst.j2`)},
	Blocks: words(`any_cell body body_footer body_header body_loop codecell display_data error execute_result footer header
		html_head in_prompt input input_group markdowncell output output_group output_prompt outputs rawcell stream unknowncell`),
	Variables: words("nb resources"),
}
