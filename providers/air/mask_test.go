package air

import (
	"strings"
	"testing"

	"github.com/mcpres/mcpres/providers/mask"
)

func TestNoCredentialsAreReturned(t *testing.T) {
	const url = "https://bot:HUSH@git.example.com/a"
	f := writable(t)
	f.write(files{".env": "", "app.py": "", "ci.yml": ""})
	f.commit()
	config := strings.NewReplacer(
		`"build"`, "\"token\": \"HUSH\",\n\"credentials\": {\n\"ci\": \"HUSH\",\n\"more\": [\n\"HUSH\"\n]},\n\"build\"",
		"~/lib", url,
		`"owner"`, `"outputs": ["`+url+`"], "contributions": [{"source":"a","target":"b","status":"draft","pr_url":"https://example.com/1?token=HUSH"}], "owner"`,
	).Replace(sampleConfig)
	f.write(files{
		configFile: config, sampleFile: "# Task: Clone " + url, ".air/context/style.md": "Use " + url + " with API_KEY=HUSH\n",
		".env": "db_password=HUSH\n", "ci.yml": "deploy:\n  token: HUSH\n", "app.py": "api_key = 'HUSH'\n",
	})
	f.remove("repos/lib")

	for _, uri := range []string{"air://config", "air://resources/all", "air://tasks/recent", "air://context", statusURI} {
		if got := f.Text(uri); strings.Contains(got, "HUSH") || !strings.Contains(got, "***") {
			t.Errorf("%s: %s", uri, got)
		}
	}
	for tool, in := range map[string]args{
		"status": nil, "review": nil, "validate": {"fix": true}, "classify": {"resource_name": url}, "task_create": {"description": "a", "prompt": url},
	} {
		if got := encode(f.try(tool, in)); strings.Contains(got, "HUSH") || !strings.Contains(got, "***") {
			t.Errorf("%s: %s", tool, got)
		}
	}
	same(t, ".air/tasks/20251007-002-1542-httpsgitexamplecoma.md", output[createOutput](f, "task_create", args{"description": url}).TaskFile)
	f.call("link_add", args{"path": "~/other"})
	same(t, strings.Count(config, "HUSH"), strings.Count(f.file(configFile), "HUSH"))
}

func TestMaskOptions(t *testing.T) {
	f := sample(t, Options{Mask: &mask.Options{SecretKeys: []string{"owner", "branch"}, HarmlessKeys: []string{"launch_token"}}})
	f.write(files{"a.yaml": ""})
	f.commit()
	const text = "owner: HUSH\nlaunch_token: rocket\ntoken: HUSH\n"
	f.write(files{"a.yaml": text, ".air/context/style.md": text})
	contains(t, f.Text("air://config"), `"owner":"***"`)
	contains(t, f.Text("air://resources/all"), `"branch":"***"`)
	got := output[review](f, "review", args{"files": []string{"a.yaml"}})
	same(t, "owner: ***\nlaunch_token: rocket\ntoken: ***\n", got.Context.Standards["style"])
	contains(t, got.Changes.Diff, "+owner: ***\n+launch_token: rocket\n+token: ***\n")
}

func TestMaskDiff(t *testing.T) {
	for _, c := range []struct{ file, line, want string }{
		{"a.py", `login(user=user, password=password)`, ""},
		{"a.py", `if token == "" or kind == 'token': max_tokens = "5"`, ""},
		{"a.go", `Password: cfg.Password,`, ""},
		{"a.go", `token := "abc" // "x"`, `token := "***" // "x"`},
		{"a.js", `{"apiKey": "a\"b", "name": "c"}`, `{"apiKey": "***", "name": "c"}`},
		{"a.sh", `GITHUB_TOKEN=abc run; DB_PASSWORD=$1`, `GITHUB_TOKEN=*** run; DB_PASSWORD=$1`},
		{"a.md", `see https://u:p@example.com/a`, `see https://***@example.com/a`},
		{"a.yaml", `  - password: two words`, `  - password: ***`},
		{"a.yaml", `  password:`, ""},
		{"a.ini", `secret = abc`, `secret = ***`},
		{"key", "-----BEGIN PRIVATE KEY-----\n+abc\n+-----END PRIVATE KEY-----\n+def", "-----BEGIN PRIVATE KEY-----\n+***\n+-----END PRIVATE KEY-----\n+def"},
		{configFile, `"name": "a", "x": "b", "pin": 12, "y": {"clone": false, "z": ["c"]}`, `"name": "a", "x": "***", "pin": ***, "y": {"clone": false, "z": ["***"]}`},
	} {
		if c.want == "" {
			c.want = c.line
		}
		head := "diff --git a/" + c.file + " b/" + c.file + "\n+++ b/" + c.file + "\n@@ -1 +1 @@ "
		hunk := func(line string) string { return head + "\n+" + line + "\n\\ No newline at end of file\n" }
		same(t, hunk(c.want), New("", nil).maskDiff(hunk(c.line)))
		if !strings.Contains(c.line, "\n") {
			same(t, head+c.want+"\n", New("", nil).maskDiff(head+c.line+"\n"))
		}
	}
}
