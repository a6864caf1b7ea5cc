package pairs

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
)

type change struct {
	Rev, Next, Note, Diff string
	Changed               bool
}

func (c *client) change(uri string) (answer change) {
	c.t.Helper()
	check.Must(c.t, json.Unmarshal([]byte(c.join(uri)), &answer))
	return answer
}

func testTenantsChanges(t *testing.T, h host, acme, bolt *client) {
	const bolts = "app://bolt/notes/bolt02?since="
	start, boltsStart := acme.change("app://acme/notes/acme02?since=now"), bolt.change(bolts+"now")
	writeNote(t, filepath.Join(h.dir, "notes", "acme"), note{ID: "acme02", Body: "edited"})

	contains(t, acme.change(start.Next+"&wait=20").Diff, `+  "body": "edited"`)
	contains(t, h.connect(t, "acme").change(start.Next).Diff, "edited") // after connecting again
	equal(t, "bolt's note changed", bolt.change(boltsStart.Next).Changed, false)
	contains(t, bolt.refusal(start.Next), "Resource not found")
	equal(t, "a diff from acme's revision", bolt.change(bolts+start.Rev).Diff, "")
}

func testMaskedChanges(t *testing.T, h host, acme, _ *client) {
	save := func(text string) { write(t, filepath.Join(h.dir, "files", "acme", "app.yaml"), text) }
	save("port: 1\npassword: " + secret + "\n")
	start := acme.change("app://acme/files/app.yaml?since=now")

	save("port: 2\npassword: " + secret + "new\n")
	diff := acme.change(start.Next + "&wait=20").Diff
	contains(t, diff, "-port: 1\n+port: 2\n password: ***\n")
	lacks(t, diff, secret)

	// A revision must not let a client test a guess at the secret.
	write(t, filepath.Join(h.dir, "files", "acme", "guess.yaml"), "port: 2\npassword: wrong\n")
	known := acme.change("app://acme/files/app.yaml?since=now").Rev
	equal(t, "a wrong guess differs", acme.change("app://acme/files/guess.yaml?since="+known).Changed, false)
}

// The content is over both servers' budgets, and so is the diff.
func testRemoteChanges(t *testing.T, h host, acme, bolt *client) {
	start := acme.change("team+wiki:///long.txt?since=now")
	write(t, filepath.Join(h.dir, "wiki", "long.txt"), longText("WIKI"))

	diff := acme.change(start.Next + "&wait=20").Diff
	equal(t, "lines removed", strings.Count(diff, "\n-wiki line"), 300)
	equal(t, "lines added", strings.Count(diff, "\n+WIKI line"), 300)
	equal(t, "bolt's diff from acme's revision", bolt.change(start.Next).Diff, "")
}
