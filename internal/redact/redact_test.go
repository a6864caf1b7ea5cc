package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func redacted(t testing.TB, r *Redactor, doc string) string {
	t.Helper()
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(r.JSON(doc))); err != nil {
		t.Fatal(err)
	}
	return compact.String()
}

func TestKeySpellings(t *testing.T) {
	for want, keys := range map[string]string{
		Mask: `token Token TOKEN password passwd secret api_key apiKey APIKey API-KEY apikey x-api-key
			api.key api_keys APIKeys APIKEYS access_token accessToken accesstoken client_secret GITHUB_TOKEN _authToken
			PGPASSWORD db_pass dbPwd password2 PassWord token_prod password_hash AWS_SECRET_ACCESS_KEY private_key
			secret_key_base Authorization proxy-authorization cookie credentials secrets tokens passphrase
			github_pat _auth ssh_key pass stripe_key OPENAI_KEY`,
		"hunter2": `author authors keywords key sort_key primary_key public_key tokenizer max_tokens token_limit
			token_type token_url password_file api_key_env secret_name secretary bypass compass passes
			path pattern require_signature on_signature_failure checksum auth_method pass_rate monkey
			token_expires_at credential_helper oauth render_pass cacheKey 42 é`,
	} {
		for key := range strings.FieldsSeq(keys) {
			if got := redacted(t, new(Redactor), `{"`+key+`":"hunter2"}`); got != `{"`+key+`":"`+want+`"}` {
				t.Errorf("got %s, want the value %q", got, want)
			}
		}
	}
}

func TestJSON(t *testing.T) {
	r := &Redactor{SecretKeys: []string{"pin", "webhookURL", "007", ""}}
	for _, c := range [][2]string{
		{`{"z": 123456789012345678901234567890, "a": 1.50, "h": "<&>"}`, `{"z":123456789012345678901234567890,"a":1.50,"h":"<&>"}`},
		{`[{"a":[{"token":"x","b":1}]}]`, `[{"a":[{"token":"***","b":1}]}]`},
		{`{"password":1234,"secrets":{"a":["}\"x",1]},"tokens":["a"],"z":0}`, `{"password":"***","secrets":"***","tokens":"***","z":0}`},
		{`{"token":null,"secret":false,"password":"","tokens":12,"secrets":[]}`, ``},
		{`{"auth":{"user":"u","pass":"p"},"cookie":["a1b2c3"]}`, `{"auth":{"user":"u","pass":"***"},"cookie":["***"]}`},
		{`{"t\u006fken":"x","u":"https:\/\/u:p\u0040h.io?a&b"}`, `{"t\u006fken":"***","u":"https:\/\/***\u0040h.io?a&b"}`},
		{`{"https://u:p@h.io":1}`, `{"https://***@h.io":1}`},
		{`[{"name":"API_KEY","value":"x"},{"name":"HOME","value":"x"}]`, `[{"name":"API_KEY","value":"***"},{"name":"HOME","value":"x"}]`},
		{`["--token","x","--port","1","--api-key=x","y"]`, `["--token","***","--port","1","--api-key=***","y"]`},
		{`{"dependencies":{"secret":"^1","a":{"token":"x"}}}`, `{"dependencies":{"secret":"^1","a":{"token":"***"}}}`},
		{`{"PIN":1,"sim_pin":1,"spin":1,"webhook_url":"x","007":1,"u":"h?pin=1"}`, `{"PIN":"***","sim_pin":"***","spin":1,"webhook_url":"***","007":"***","u":"h?pin=***"}`},
		{`["Authorization: Bearer x","-H 'X-Api-Key: x'","Token: a unit","STRIPE_KEY=a1b2c3","tokens=5"]`, `["Authorization: Bearer ***","-H 'X-Api-Key: ***'","Token: a unit","STRIPE_KEY=***","tokens=5"]`},
		{`"https://t@h"`, `"https://***@h"`},
		{`12`, ``},
	} {
		if c[1] == "" {
			c[1] = c[0]
		}
		if got := redacted(t, r, c[0]); got != c[1] {
			t.Errorf("got  %s\nwant %s", got, c[1])
		}
	}
}

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"https://user:pw@h.io/a":                     "https://***@h.io/a",
		"https://ghp_abc@h.io":                       "https://***@h.io",
		"HTTPS://tok:x-oauth-basic@h.io":             "HTTPS://***@h.io",
		"redis://:pw@cache:6379/0":                   "redis://***@cache:6379/0",
		"https://me@corp.io:p@ss@h.io/a":             "https://***@h.io/a",
		"https://u:p/w#x?y@h.io/a":                   "https://***@h.io/a",
		"https://u:p@ss/word@h.io/a":                 "https://***@h.io/a",
		"https://u:two words@h.io/a":                 "https://***@h.io/a",
		"https://u:pw/@h.io/a":                       "https://***@h.io/a",
		"https://u:pw@h.io/@scope/a@1":               "https://***@h.io/@scope/a@1",
		"https://u:pw@registry/@scope/a":             "https://***@registry/@scope/a",
		"https://u:pw@[::1]:80/":                     "https://***@[::1]:80/",
		"git+ssh://git:pw@h.io/a":                    "git+ssh://git:***@h.io/a",
		"u:pw@h.io/a":                                "***@h.io/a",
		"u:pw@h.io:a/b.git":                          "***@h.io:a/b.git",
		"//u:pw@h.io/a":                              "//***@h.io/a",
		"root:pw@tcp(db:3306)/app":                   "***@tcp(db:3306)/app",
		"try http://a:b@x.io, then ftp://c:d@y.io.":  "try http://***@x.io, then ftp://***@y.io.",
		"https://h.io?page=2&access_token=a=b&x=1#f": "https://h.io?page=2&access_token=***&x=1#f",
		"https://h.io?key=a&sig=b&X-Amz-Signature=c": "https://h.io?key=***&sig=***&X-Amz-Signature=***",
		"https://h.io?api%5Fkey=a;auth=b":            "https://h.io?api%5Fkey=***;auth=***",
		"https://h.io#id_token=a":                    "https://h.io#id_token=***",
		"https://h.io?to=https%3A%2F%2Fu%3Ap%40x&a":  "https://h.io?to=***&a",
		"https://h.io?to=https://u:p@x.io?token=a":   "https://h.io?to=https://***@x.io?token=***",
		"host=db password='a b' user=u":              "host=db password='***' user=u",
		"Server=db;Pwd=a;Port=1":                     "Server=db;Pwd=***;Port=1",
		"API_KEY=a&b":                                "API_KEY=***",
		`Get "https://h.io?token=a": refused`:        `Get "https://h.io?token=***": refused`,
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
	for _, same := range []string{
		"git@h.io:acme/skills.git", "ssh://git@h.io:22/a", "robin@example.com", "mailto:robin@example.com",
		"https://h.io/@acme/a@1.0", "http://localhost:4873/a@1", "file:///home/a@b/c", "npm:left-pad@1.3.0",
		"app:1@sha256:0123", "https://h.io?ref=main&sort_key=a&token=", "key=value", ">=1.0.0, ==2",
		"see http://h.io:80, or write to a@b.io", "https://h.io?mail=a@b.io&q=a%20b", "@acme/code-review",
	} {
		if got := Text(same); got != same {
			t.Errorf("Text(%q) = %q, want it unchanged", same, got)
		}
	}
}

func TestEscapedCredentialsNeverSurvive(t *testing.T) {
	cases := rapid.Custom(func(t *rapid.T) string {
		secret := rapid.String().Draw(t, "before") + "HUSH" + rapid.String().Draw(t, "after")
		u := url.URL{Scheme: "https", Host: "h.io", User: url.UserPassword(secret, secret), RawQuery: url.Values{"token": {secret}}.Encode()}
		return u.String()
	})
	for seed := range 500 {
		if got := Text(cases.Example(seed)); got != "https://***@h.io?token=***" {
			t.Fatalf("Text(%q) = %q", cases.Example(seed), got)
		}
	}
}

func TestHarmlessKeys(t *testing.T) {
	r := &Redactor{SecretKeys: []string{"tenant"}, HarmlessKeys: []string{"design-secret", "launchToken", "tenant_name"}}
	const doc = `{"launch_token":"hunter2","launch_token_old":"hunter2","tenantName":"a","DESIGN_SECRET":"https://u:p@h.io"}`
	const want = `{"launch_token":"hunter2","launch_token_old":"***","tenantName":"***","DESIGN_SECRET":"https://***@h.io"}`
	if got := r.JSON(doc); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := byName(r, "a.yaml", "launch_token: hunter2\ntenant:\n  - acme\n"); got != "launch_token: hunter2\ntenant:\n  - ***\n" {
		t.Errorf("got %q", got)
	}
}

func TestForLog(t *testing.T) {
	const uri = "app://u:p@h/a?token=abc&limit=5&x=Zq8vN3kT1xWm5Rb7&q=two%20words"
	if got, want := ForLog(uri), "app://***@h/a?token=***&limit=5&x=***&q=two%20words"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestVendorTokens(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	body := func() string { return madeUp(rng, "random") + madeUp(rng, "random") }
	tokens := []string{
		"AK" + "IA" + "QWZX7R4TBVNM2KLP", "ey" + "J" + body() + ".ey" + "J" + body() + "." + body(),
		base64.StdEncoding.EncodeToString([]byte("-----BEGIN RSA PRIVATE" + " KEY-----\n" + body())),
	}
	for prefix := range strings.FieldsSeq("gh|p_ github|_pat_ gl|pat- xo|xb- sk|_live_ sk|-ant-api03- AI|za np|m_ h|f_ py|pi- hv|s.") {
		tokens = append(tokens, strings.Replace(prefix, "|", "", 1)+body())
	}
	for _, token := range tokens {
		for _, around := range []string{"%s", "use %s here", `{"note":"%s"}`, "x = f('%s')", "https://h.io/%s?a", "${A:-%s}"} {
			if got, want := byName(new(Redactor), "a.py", fmt.Sprintf(around, token)), fmt.Sprintf(around, Mask); got != want {
				t.Errorf("%.6s...: got %s, want %s", token, got, want)
			}
		}
	}
	for _, name := range []string{"npm_config_registry_mirror_address", "sk-learn-compatible-estimators", "gh" + "p_" + strings.Repeat("x", 36)} {
		if got := Text(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}

// Whichever lines of a key a hunk shows, none is left. A certificate's stay if its first or last line shows.
func TestPrivateKeyInAnyHunk(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, indent := range []string{"", "    "} {
		for _, kind := range []string{"EC PRIVATE" + " KEY", "CERTIFICATE"} {
			lines := []string{"-----BEGIN " + kind + "-----"}
			for range 8 {
				lines = append(lines, madeUp(rng, "pem"))
			}
			lines = append(lines, madeUp(rng, "pem")[:14]+"==", "-----END "+kind+"-----")
			for from := range lines {
				for to := from + 3; to <= len(lines); to++ {
					patch := "diff --git a/k b/k\n@@ -1 +1 @@\n"
					for i, line := range lines[from:to] {
						patch += " -+"[i%3:i%3+1] + indent + line + "\r\n"
					}
					checkHunk(t, patch, lines[from:to], kind == "CERTIFICATE")
				}
			}
		}
	}
	last := madeUp(rng, "pem")[:20]
	if got := new(Redactor).Diff("diff --git a/k b/k\n@@ -9 +9 @@ " + last + "\n+a\n"); strings.Contains(got, last) {
		t.Errorf("a key's line is left in the hunk's header: %s", got)
	}
}

func checkHunk(t *testing.T, patch string, lines []string, isPublic bool) {
	t.Helper()
	got := new(Redactor).Diff(patch)
	if isPublic {
		if strings.HasPrefix(lines[0], "-----") && got != patch {
			t.Errorf("a certificate was masked:\n%s", got)
		}
		return
	}
	for _, line := range lines {
		if isMarker := strings.HasPrefix(line, "-----"); strings.Contains(got, line[:12]) != isMarker {
			t.Fatalf("wrong for %s:\n%s", line, got)
		}
	}
}

func TestDiffSidesAreApart(t *testing.T) {
	const head = "diff --git a/a.yaml b/a.yaml\n@@ -1,2 +1,2 @@\n"
	if got, want := new(Redactor).Diff(head+"-password: |\n+note: |\n   swordfish\n"), head+"-password: |\n+note: |\n   ***\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzMask holds that masking keeps JSON valid and lines in step, and that no
// text makes the scanner miss a plain secret on the next line.
func FuzzMask(f *testing.F) {
	f.Add(`{"a":[{"token":{"b":"\""}},"--secret",1,"a://u:p@h?key=1&b=%3Fsig%3D1 u:p@h.io"]}`)
	f.Add("@@ -1 +1 @@ a\n+password: |\n-  a\n -----BEGIN PRIVATE" + " KEY-----\n\\n")
	for _, file := range []string{"testdata/secrets.txt", "testdata/harmless.txt"} {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			_, text, _ := strings.Cut(strings.ReplaceAll(line, "⏎", "\n"), "\t")
			f.Add(secretMark.ReplaceAllString(strings.TrimSpace(text), "Xk3vP9qL2mZt7Bw4"))
		}
	}
	r := &Redactor{SecretKeys: []string{"tenant"}, HarmlessKeys: []string{"launch_token"}}
	f.Fuzz(func(t *testing.T, text string) {
		if json.Valid([]byte(text)) && !json.Valid([]byte(r.JSON(text))) {
			t.Errorf("invalid JSON: %s", r.JSON(text))
		}
		const secret = "Zq8vN3kT1xWm5Rb7"
		hasSecret := strings.Contains(text, secret)
		text += "\napi_key = \"" + secret + "\"\n"
		for _, name := range []string{"a.md", "a.yaml", "a.py"} {
			patch := asDiff(name, text)
			for before, after := range map[string]string{text: byName(r, name, text), patch: r.Diff(patch)} {
				if strings.Count(after, "\n") != strings.Count(before, "\n") || !hasSecret && strings.Contains(after, secret) {
					t.Errorf("%s: %q became %q", name, before, after)
				}
			}
		}
		r.Diff(text)
		ForLog(text)
	})
}

func TestFileGoesByKind(t *testing.T) {
	const url, name = "u = 'https://bob:hunter2@h.io/?token=hunter2&key=value'\n", "password = 'hunter2'\n"
	const maskedURL = "u = 'https://***@h.io/?token=***&key=value'\n"
	for _, file := range []string{"a.py", "a.md", "run.sh", "Dockerfile", "app.config.js", "a.log", "env.md"} {
		if got, count := new(Redactor).File(file, url+name); got != maskedURL+name || count != 2 {
			t.Errorf("%s: got %q with %d masks", file, got, count)
		}
	}
	for _, file := range []string{"a.toml", "A.INI", "a.yml.j2", ".env.local.sample", "env.example", "a.xml", "a.properties"} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			if got, count := new(Redactor).File(file, "a = 1"+end+"password = two words"+end+"b = 2"); got != "a = 1"+end+"password = ***"+end+"b = 2" || count != 1 {
				t.Errorf("%s: got %q with %d masks", file, got, count)
			}
		}
	}
	if got, _ := new(Redactor).File("a.json", "{\"secrets\": {\n\"a\": 1\n},\n\"b\": 2}"); got != "{\"secrets\": \"***\"\n\n,\n\"b\": 2}" {
		t.Errorf("the lines have moved: %q", got)
	}
	if got, count := (&Redactor{Off: true}).File("a.toml", url+name); got != url+name || count != 0 {
		t.Errorf("got %q with masking off", got)
	}
}

func TestEveryValueOfASecretGoes(t *testing.T) {
	for _, value := range []string{`"AQID"`, `[1,0,3]`, `"2026-01-02"`, `"/a/b"`, `"$ecret"`, `"1.2.3"`, `0`, `"default"`, `"Open sesame."`, `"a${b"`, `"<a1b2c3>"`} {
		for _, key := range []string{"password", "SigningKey"} {
			if got := new(Redactor).JSON(`{"` + key + `":` + value + `}`); got != `{"`+key+`":"***"}` {
				t.Errorf("got %s", got)
			}
			if got, _ := new(Redactor).File("a.yaml", key+": "+strings.Trim(value, `"`)); strings.Trim(got[len(key):], ": [*,]") != "" {
				t.Errorf("got %s", got)
			}
		}
	}
}

// worstUnits make the most work when they are repeated. A # is another word each time.
var worstUnits = []string{
	"auth:", "auth:\n", "auth: #\n", "token=", "token=$A ", "token=[", "token=#\n", "password ", "password #\n", "#_token=\n", "pw:a\n", "key:{",
	"value:a name:token ", "<token>", "-u a:", "#", "# ", "a ", "aB", "\n", "\"", "ab12/", "-", "sk-", "eyJ.", "ghp_#", "a://b:c @", "://", "a:b@",
	"a:b@c.de ", "(a:b", "?key=", "?a=%41%41%41%41", "&pw=#", "registry:http://#/", "-----BEGIN PRIVATE" + " KEY-----\n#\n", "PRIVATE KEY\n#\n",
	"secrets:\n a: #\n b: #\n", `{"token":"#"},`, `"a b c",`, `"\n\n",`, "\tif err := json.Unmarshal(data, &cases); err != nil { // a comment\n",
}

func megabyteOf(unit string) string {
	rng := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < 1<<20 {
		for _, c := range []byte(unit) {
			if c != '#' {
				text = append(text, c)
				continue
			}
			for range 7 {
				text = append(text, alnum[rng.IntN(len(alnum))])
			}
		}
	}
	if strings.HasSuffix(unit, ",") {
		return "[" + string(text) + "1]"
	}
	return string(text)
}

var maskers = map[string]func(string){
	"settings": func(text string) { new(Redactor).File("a.yaml", text) },
	"source":   func(text string) { new(Redactor).File("a.go", text) },
	"message":  func(text string) { Text(text) },
}

func BenchmarkWorstTexts(b *testing.B) {
	for _, unit := range worstUnits {
		for kind, mask := range maskers {
			b.Run(fmt.Sprintf("%s/%.20q", kind, unit), func(b *testing.B) {
				text := megabyteOf(unit)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					mask(text)
				}
			})
		}
	}
}
