package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/internal/testing/refdata"
)

// asDiff returns a patch that adds a file with the given text.
func asDiff(name, text string) string {
	return "diff --git a/" + name + " b/" + name + "\n@@ -0,0 +1 @@\n+" + strings.ReplaceAll(text, "\n", "\n+") + "\n"
}

func TestReferenceCases(t *testing.T) {
	data, err := os.ReadFile(refdata.Path(t, "secrets.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases struct {
		Secret             string
		Settings, Harmless []json.RawMessage
		HarmlessManifests  []json.RawMessage `json:"harmless_manifests"`
		Diffs              [][2]string
		HarmlessDiffs      [][2]string `json:"harmless_diffs"`
		Prose              []string
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases.Settings) == 0 {
		t.Fatal("no cases:", err)
	}
	r := new(Redactor)
	wantGone := func(got string) {
		t.Helper()
		if strings.Contains(got, cases.Secret) {
			t.Errorf("the secret is left in %s", got)
		}
	}
	wantSame := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, doc := range cases.Settings {
		wantGone(redacted(t, r, string(doc)))
	}
	for _, doc := range append(cases.Harmless, cases.HarmlessManifests...) {
		wantSame(r.JSON(string(doc)), string(doc))
	}
	for _, c := range cases.Diffs {
		wantGone(r.Diff(asDiff(c[0], c[1])))
	}
	for _, c := range cases.HarmlessDiffs {
		wantSame(r.Diff(asDiff(c[0], c[1])), asDiff(c[0], c[1]))
	}
	for _, text := range cases.Prose {
		wantGone(r.Text(text))
	}
}

// madeUp returns a secret of the given kind.
func madeUp(rng *rand.Rand, kind string) string {
	from := func(alphabet string, n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = alphabet[rng.IntN(len(alphabet))]
		}
		return string(b)
	}
	pick := func(list ...string) string { return list[rng.IntN(len(list))] }
	const hex, alnum = "0123456789abcdef", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	switch kind {
	case "random":
		return from(alnum, 16+rng.IntN(25))
	case "hex":
		return from(hex, 32+8*rng.IntN(2))
	case "base64":
		return from(alnum+"+/", 43) + "="
	case "pem":
		return from(alnum+"+/", 64)
	case "uuid":
		return fmt.Sprintf("%s-%s-%s-%s-%s", from(hex, 8), from(hex, 4), from(hex, 4), from(hex, 4), from(hex, 12))
	case "password":
		return pick("Tr0ub4dor", "Winter", "Blue_Heron", "m0nkeyBar", "Kettle") + from("123456789", 2+rng.IntN(3)) + pick("!", "#x", "", "$")
	case "word":
		return pick("swordfish", "hunter2", "opensesame", "marmalade", "letmein99")
	case "digits":
		return from("123456789", 6)
	}
	panic("no such kind: " + kind)
}

var secretMark = regexp.MustCompile(`‹(\w+)›`)

// checkCases tries each of a file's cases with 20 made-up secrets, both as a
// file and as a diff. Only those that are marked as known misses may be wrong.
func checkCases(t *testing.T, file string, wantMasked bool) {
	rng, r := rand.New(rand.NewPCG(1, 2)), new(Redactor)
	for line := range strings.Lines(string(check.Value(os.ReadFile("testdata/" + file)))) {
		name, template, isCase := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if !isCase {
			continue
		}
		name, isKnownMiss := strings.CutPrefix(name, "?")
		wrong := ""
		for range 20 {
			secret := ""
			text := secretMark.ReplaceAllStringFunc(strings.ReplaceAll(template, "⏎", "\n"), func(kind string) string {
				secret = madeUp(rng, strings.Trim(kind, "‹›"))
				return secret
			})
			asFile, patch := byName(r, name, text), r.Diff(asDiff(name, text))
			ok := asFile == text && patch == asDiff(name, text)
			if wantMasked { // Neither end of the secret may be left.
				got := asFile + patch
				ok = !strings.Contains(got, secret[:6]) && !strings.Contains(got, secret[len(secret)-6:])
			}
			if !ok {
				wrong = fmt.Sprintf("%q, as a diff %q", asFile, patch[strings.Index(patch, "@@\n")+3:])
			}
		}
		switch {
		case wrong != "" && !isKnownMiss:
			t.Errorf("%s: got %s", name, wrong)
		case wrong == "" && isKnownMiss:
			t.Errorf("%s: %s is no longer a miss; remove its mark", name, template)
		}
	}
}

func TestLabelledCases(t *testing.T) {
	checkCases(t, "secrets.txt", true)
	checkCases(t, "harmless.txt", false)
}

// byName masks a text by forms and by names, as that of a resource is.
func byName(r *Redactor, name, text string) string {
	masked, _ := r.Resource(name, text)
	return masked
}
