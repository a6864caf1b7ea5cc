package redact

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func redacted(t testing.TB, r *Redactor, doc string) string {
	t.Helper()
	got, err := r.JSON(json.RawMessage(doc))
	if err != nil {
		t.Fatal(err)
	}
	return string(got)
}

func TestKeySpellings(t *testing.T) {
	for want, keys := range map[string]string{
		Mask: `token Token TOKEN password passwd secret api_key apiKey APIKey API-KEY apikey x-api-key
			api.key api_keys APIKeys APIKEYS access_token accessToken accesstoken client_secret GITHUB_TOKEN _authToken
			PGPASSWORD db_pass dbPwd password2 PassWord token_prod password_hash AWS_SECRET_ACCESS_KEY private_key
			secret_key_base Authorization proxy-authorization cookie credentials secrets tokens passphrase
			github_pat _auth ssh_key pass stripe_key OPENAI_KEY`,
		"x": `author authors keywords key sort_key primary_key public_key tokenizer max_tokens token_limit
			token_type token_url password_file api_key_env secret_name secretary bypass compass passes
			path pattern require_signature on_signature_failure checksum auth_method pass_rate monkey
			token_expires_at credential_helper oauth render_pass cacheKey 42 é`,
	} {
		for key := range strings.FieldsSeq(keys) {
			if got := redacted(t, new(Redactor), `{"`+key+`":"x"}`); got != `{"`+key+`":"`+want+`"}` {
				t.Errorf("got %s, want the value %q", got, want)
			}
		}
	}
}

func TestJSON(t *testing.T) {
	r := New([]string{"pin", "webhookURL", "007", ""}, nil)
	for _, c := range [][2]string{
		{`{"z": 123456789012345678901234567890, "a": 1.50, "h": "<&>"}`, `{"z":123456789012345678901234567890,"a":1.50,"h":"<&>"}`},
		{`[{"a":[{"token":"x","b":1}]}]`, `[{"a":[{"token":"***","b":1}]}]`},
		{`{"password":1234,"secrets":{"a":["}\"",1]},"tokens":["a"],"z":0}`, `{"password":"***","secrets":"***","tokens":"***","z":0}`},
		{`{"token":null,"secret":false,"password":"","tokens":12,"secrets":[]}`, ``},
		{`{"auth":{"user":"u","pass":"p"},"cookie":["a"]}`, `{"auth":{"user":"u","pass":"***"},"cookie":["***"]}`},
		{`{"t\u006fken":"x","u":"https:\/\/u:p\u0040h.io?a&b"}`, `{"t\u006fken":"***","u":"https://***@h.io?a&b"}`},
		{`{"https://u:p@h.io":1}`, `{"https://***@h.io":1}`},
		{`[{"name":"API_KEY","value":"x"},{"name":"HOME","value":"x"}]`, `[{"name":"API_KEY","value":"***"},{"name":"HOME","value":"x"}]`},
		{`["--token","x","--port","1","--api-key=x","y"]`, `["--token","***","--port","1","--api-key=***","y"]`},
		{`{"dependencies":{"secret":"^1","a":{"token":"x"}}}`, `{"dependencies":{"secret":"^1","a":{"token":"***"}}}`},
		{`{"PIN":1,"sim_pin":1,"spin":1,"webhook_url":"x","007":1,"u":"h?pin=1"}`, `{"PIN":"***","sim_pin":"***","spin":1,"webhook_url":"***","007":"***","u":"h?pin=***"}`},
		{`["Authorization: Bearer x","-H 'X-Api-Key: x'","Token: a unit","STRIPE_KEY=x","tokens=5"]`, `["Authorization: Bearer ***","-H 'X-Api-Key: ***'","Token: a unit","STRIPE_KEY=***","tokens=5"]`},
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
	if _, err := r.JSON(json.RawMessage(`{"a":`)); err == nil {
		t.Error("broken JSON was accepted")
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
		"host=db password='a b' user=u":              "host=db password=*** user=u",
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

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[{"token":{"b":"\""}},"--secret",1,"a://u:p@h?key=1&b=%3Fsig%3D1 u:p@h.io"]}`)
	f.Fuzz(func(t *testing.T, doc string) {
		Text(doc)
		if json.Valid([]byte(doc)) {
			if got := redacted(t, new(Redactor), doc); !json.Valid([]byte(got)) {
				t.Errorf("invalid JSON: %s", got)
			}
		}
	})
}

// BenchmarkText shows, by its rates, that no shape takes quadratic time.
func BenchmarkText(b *testing.B) {
	for name, unit := range map[string]string{"urls": "a://b:c @", "pairs": "a=%41", "bare": "(a:b", "key": "aB", "secret": "token="} {
		s := strings.Repeat(unit, 1<<20/len(unit)) + "=@"
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(s)))
			for b.Loop() {
				Text(s)
			}
		})
	}
}
