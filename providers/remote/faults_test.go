package remote_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources/resourcetest"
)

// faultsOf returns the mock's actions, each with what its error must say. An
// action with "" must succeed.
func faultsOf(style string) map[string]string {
	const tooLarge, invalid = "over the limit of 100000 bytes (MaxMessageBytes)", "not valid MCP"
	faults := map[string]string{
		"fine": "", "stray": "", "huge": tooLarge, "huge-id-last": tooLarge,
		"broken": invalid, "wrong-type": invalid, "bad-blob": invalid, "empty": invalid, "error": "answered: no",
	}
	if style != "stdio" {
		for _, status := range []string{"400", "401", "403", "404", "413", "500"} {
			faults["status/"+status] = "HTTP status " + status
		}
	}
	if style == "json" || style == "events" {
		faults["endless"], faults["page"], faults["other-id"] = tooLarge, invalid, "the id of another request"
	}
	return faults
}

// expect reads a URI of the mock. It may be called from any goroutine.
func expect(t *testing.T, c *resourcetest.Client, uri, wantErr string) {
	res, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	switch {
	case wantErr != "" && !strings.Contains(fmt.Sprint(err), wantErr), wantErr == "" && err != nil:
		t.Errorf("%s: got the error %v, want %q", uri, err, wantErr)
	case err == nil && res.Contents[0].Text != uri:
		t.Errorf("%s: got %.50q", uri, res.Contents[0].Text)
	}
}

// besideARead runs f while another read is in flight. That must succeed, on the
// same connection.
func besideARead(t *testing.T, c *resourcetest.Client, f func()) {
	session := c.Text("m://session")
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { expect(t, c, "m://hold", "") })
	check.Eventually(t, "a read is in flight", func() bool { return c.Text("m://held") == "1" })
	f()
	c.Text("m://release")
	equal(t, c.Text("m://session"), session)
}

func TestOneFaultCostsOneRequest(t *testing.T) {
	eachStyle(t, func(t *testing.T, style string) {
		c := clientOf(t, startMock(t, style, ""), remote.Options{MaxMessageBytes: messageLimit})
		besideARead(t, c, func() {
			for action, want := range faultsOf(style) {
				expect(t, c, "m://"+action+"/1", want)
			}
		})
	})
}

func TestDefaultLimitOfAMessage(t *testing.T) {
	for style, uri := range map[string]string{"stdio": fmt.Sprint("m://huge/", 20<<20), "json": "m://endless"} {
		c := clientOf(t, startMock(t, style, ""), remote.Options{})
		besideARead(t, c, func() { expect(t, c, uri, "over the limit of 16777216 bytes") })
	}
}

// TestMain checks that no goroutine is left.
func TestUpstreamThatMisbehavesAtRandom(t *testing.T) {
	checkLeaks := watchForLeaks(t)
	for seed, style := range styles {
		t.Run(style, func(t *testing.T) {
			c := clientOf(t, startMock(t, style, "banner"), remote.Options{MaxMessageBytes: messageLimit})
			faults := faultsOf(style)
			actions := slices.Sorted(maps.Keys(faults))
			for round := range 3 {
				session := c.Text("m://session")
				var readers sync.WaitGroup
				for reader := range 8 {
					random := rand.New(rand.NewPCG(uint64(seed), uint64(8*round+reader)))
					readers.Go(func() {
						for range 12 {
							action := "fine"
							if random.IntN(2) == 0 {
								action = actions[random.IntN(len(actions))]
							}
							expect(t, c, fmt.Sprint("m://", action, "/", 10_000+random.IntN(1000)), faults[action])
						}
					})
				}
				readers.Wait()
				equal(t, c.Text("m://session"), session)
				if style == "stdio" {
					expect(t, c, "m://crash", "unavailable")
				}
			}
		})
	}
	checkLeaks()
}
