package main

import (
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/resourcetest"
)

func connect(t *testing.T, token *auth.TokenInfo) *resourcetest.Client {
	server, err := newServer(newShop())
	if err != nil {
		t.Fatal(err)
	}
	return resourcetest.Connect(t, server, &resourcetest.Options{Token: token})
}

// These are the answers that docs/tutorial.md shows.
func TestAnswers(t *testing.T) {
	c := connect(t, nil)
	for uri, want := range map[string]string{
		"shop://hours":                       "Monday to Friday, 9 to 17",
		"shop://sales/mug?min_count=4":       `{"sold":40}`,
		"shop://orders/A007":                 `{"id":"A007","item":"mug","count":3,"status":"open"}`,
		"shop://orders/A007?select=$.status": `["open"]`,
		"shop://orders?status=shipped":       `{"items":[]}`,
	} {
		if got := c.Text(uri); got != want {
			t.Errorf("%s: got %s, want %s", uri, got, want)
		}
	}
	for uri, want := range map[string]string{
		"shop://sales/mug?min_count=x": `invalid variable "min_count": got "x", want an integer`,
		"shop://orders?state=open":     `unknown query key "state"; this resource takes status, limit, cursor, select`,
	} {
		if got := c.Error(uri).Message; !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", uri, got, want)
		}
	}
}

func TestGroup(t *testing.T) {
	resourcetest.Check(t, newOrders(newShop()).Routes(), nil)
}

func TestShippingIsAnnounced(t *testing.T) {
	c := connect(t, nil)
	changes, err := c.Watch("shop://orders/A007")
	if err != nil {
		t.Fatal(err)
	}
	res, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "ship", Arguments: map[string]string{"id": "A007"}})
	if err != nil {
		t.Fatal(err)
	}
	if text := res.Content[0].(*mcp.EmbeddedResource).Resource.Text; !strings.Contains(text, "shipped") {
		t.Errorf("the tool gave %s", text)
	}
	select {
	case <-changes:
	case <-time.After(time.Minute):
		t.Error("no change was announced")
	}
}

func TestOnlyManagersSeeSales(t *testing.T) {
	connect(t, &auth.TokenInfo{Scopes: []string{"manager"}}).Text("shop://sales/mug")
	if got := connect(t, &auth.TokenInfo{}).Error("shop://sales/mug").Message; got != "Resource not found: shop://sales/mug" {
		t.Error(got)
	}
}
