package main

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/examples/internal/demogame"
	"github.com/mcpres/mcpres/internal/testing/gametest"
)

// With this variable set, the test binary is the program.
const asHost = "MCPRES_TEST_AS_HOST"

func TestMain(m *testing.M) {
	if os.Getenv(asHost) != "" {
		main()
		return
	}
	m.Run()
}

func TestServesTheSampleGame(t *testing.T) {
	t.Setenv(asHost, "1")
	c := gametest.Spawn(t, exec.Command(os.Args[0]))

	var before, after demogame.Stats
	c.Decode("my-game/stats", &before)
	if size := c.Image("screenshot/current").Bounds().Max; size.X != 960 || size.Y != 540 {
		t.Errorf("the frame is %v", size)
	}
	c.Want("ecs/object/sailboat-1/components/Hull", `{"health":80,"cargo":["nets"]}`)
	c.Decode("my-game/stats", &after)
	if after.Ticks <= before.Ticks {
		t.Errorf("the game stands still: %+v, then %+v", before, after)
	}

	// The mcpres binary serves the game through demogame.Start.
	host := demogame.Start()
	defer host.Stop()
	if got, want := listed(t, c), listed(t, gametest.Serve(t, nil, host.Routes())); !slices.Equal(got, want) {
		t.Errorf("resources = %q, want %q", got, want)
	}
}

func listed(t *testing.T, c gametest.Client) (uris []string) {
	res, err := c.ListResources(t.Context(), &mcp.ListResourcesParams{})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range res.Resources {
		uris = append(uris, r.URI)
	}
	return uris
}
