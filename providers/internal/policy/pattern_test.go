package policy

import (
	"path"
	"strings"
	"testing"
)

func TestCredentials(t *testing.T) {
	for want, names := range map[rule]string{
		credential: `id_rsa id_ed25519_work tls.KEY tls.key~ c.pem example.com.key credentials.json .ssh client_secret_1.json
			a.tfstate a.tfstate.backup prod.tfvars a.auto.tfvars.json .npmrc .env .ENV. .env.local .env-prod prod.env db.env.bak .envrc
			secrets.yaml secrets.prod.json db-secrets.yml prod.secret.exs app.env.local`,
		gitFolder: `.git .GIT`,
		none: `id_rsa.pub id_rsa_test.go key.go keys.json credentials.go client_secret.py monkey secrets.py secret.go secrets.md env.json
			.env.example .env.local.sample .env.dist example.env secrets.example.yaml secrets.yaml.template example.tfvars
			environment.yml vite.env.d.ts .gitignore .github config.json`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := ruleOfName(".", name, false); got != want {
				t.Errorf("%s: got rule %d, want %d", name, got, want)
			}
		}
	}
}

func TestWindowsAliases(t *testing.T) {
	for name, want := range map[string]bool{"GIT~1": true, "ENV~12.LOC": true, ".env::$DATA": true, "a~": false, "v1": false, "longer-name~1": false} {
		if mayBeAlias(name) != want {
			t.Errorf("mayBeAlias(%q) = %v", name, !want)
		}
	}
}

func FuzzPattern(f *testing.F) {
	for _, glob := range []string{"*", "a**", "[!]]", "[[:upper:]]", "[b-a]", `[\]]`, `c\ `, "[é]?"} {
		f.Add("!/a/**/"+glob+"/", "a/b/c")
	}
	f.Fuzz(func(t *testing.T, rules, name string) {
		for _, p := range parse(rules) {
			if p.matches(name, path.Base(name), false) && !p.matches(name, path.Base(name), true) {
				t.Errorf("%q matches %q as a file but not as a folder", rules, name)
			}
		}
	})
}
