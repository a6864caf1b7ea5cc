package remote_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

// The gateway remembers and waits itself, whether the upstream has views or not.
func TestChangesOfAnUpstream(t *testing.T) {
	for name, upstreamView := range map[string]*resources.View{"no views": nil, "budget": view.New(1000)} {
		for _, keys := range []string{"", "lines=2-&", "select=$&"} {
			t.Run(name+keys, func(t *testing.T) {
				var pay atomic.Int32
				var changes resources.Notifier
				mux := muxOf(&resources.Options{View: upstreamView}, resources.Route{
					Pattern: "d://json", Name: "json", MIMEType: "application/json", Watch: changes.Watch,
					Read: func(context.Context, *resources.Request) (*mcp.ReadResourceResult, error) {
						return resources.Text(strings.Replace(document, "1234", fmt.Sprint(1000+pay.Load()), 1))
					},
				})
				up := startUpstream(t, inMemory, mux.NewServer(impl, nil))
				c := gateway(t, up, &resources.Options{View: view.New(1500)}, remote.Options{Prefix: "up+"})

				var answer struct{ Next, Diff string }
				read := func(uri string) {
					if err := json.Unmarshal([]byte(c.Text(uri)), &answer); err != nil {
						t.Fatal(err)
					}
				}
				read("up+d://json?" + keys + "since=now")
				go func() { // once the wait has subscribed to the upstream
					for !changes.Watched() && t.Context().Err() == nil {
						time.Sleep(time.Millisecond)
					}
					pay.Add(1)
					changes.Notify(nil)
				}()
				read(answer.Next + "&wait=20")
				contains(t, answer.Diff, "1000")
				contains(t, answer.Diff, "1001")
				equal(t, c.Text("up+d://json?select=$.pay&until=$[?@==1001]"), "[1001]")
			})
		}
	}
}
