package remote_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/view"
)

func TestEmptyCursor(t *testing.T) {
	eachStyle(t, func(t *testing.T, style string) {
		for quirk, want := range map[string]string{"cursor leads on": "m://a m://b", "cursor starts again": "m://a", "cursor is refused": "m://a"} {
			equal(t, listed(t, clientOf(t, startMock(t, style, quirk), remote.Options{}).ClientSession), want)
		}
	})
}

// paging returns a server that has the templates, and pages of 1000 resources.
func paging(count int, resource func(i int) *mcp.Resource, templates ...string) *mcp.Server {
	server := listing(templates...)
	answer(server, "resources/list", func(_ context.Context, req mcp.Request) (mcp.Result, error) {
		page := &mcp.ListResourcesResult{}
		first := 0
		if params := req.GetParams().(*mcp.ListResourcesParams); params != nil {
			first, _ = strconv.Atoi(params.Cursor)
		}
		for i := first; i < min(first+1000, count); i++ {
			page.Resources = append(page.Resources, resource(i))
		}
		if first+1000 < count {
			page.NextCursor = strconv.Itoa(first + 1000)
		}
		return page, nil
	})
	return server
}

func TestOversizedEntryHidesNoOther(t *testing.T) {
	long := strings.Repeat("x", 4<<20)
	resource := func(i int) *mcp.Resource {
		r := &mcp.Resource{URI: fmt.Sprint("n://", i), Name: "n"}
		switch i {
		case 1:
			r.Description = long
		case 2:
			r.Meta = mcp.Meta{"k": long[:50_000]}
		case 3:
			r.URI += long[:50_000]
		}
		return r
	}
	for _, templates := range [][]string{nil, {"n://{i}"}} {
		var log record
		up := startUpstream(t, inMemory, paging(5, resource, templates...))
		c := gateway(t, up, &resources.Options{View: view.New(40_000)}, remote.Options{Logger: log.logger()})
		contains(t, listed(t, c.ClientSession), "n://0 n://1 n://2 n://4")
		contains(t, check.Value(c.ListResources(t.Context(), nil)).Resources[1].Description, "shortened")
		contains(t, log.String(), "left out")
	}
}

func TestListIsBoundedByItsMemory(t *testing.T) {
	var log record
	dense := mcp.Meta{"k": strings.Repeat("{,", 3000)}
	resource := func(i int) *mcp.Resource { return &mcp.Resource{URI: fmt.Sprint("n://", i), Name: "n", Meta: dense} }
	c := gateway(t, startUpstream(t, inMemory, paging(1<<30, resource, "n://{i}")), nil, remote.Options{Logger: log.logger()})
	contains(t, log.String(), "over the limit")
	contains(t, check.Value(c.ListResourceTemplates(t.Context(), nil)).ResourceTemplates[0].Description, "is cut")
}

func TestManyResourcesShareARoute(t *testing.T) {
	uris := []string{"n://notes/%d", "n:///my notes/%d.md", "n://dir/%d/", "n://row?id=%d", "other:%d"}
	resource := func(i int) *mcp.Resource { return &mcp.Resource{URI: fmt.Sprintf(uris[i%len(uris)], i), Name: "n"} }
	c := gateway(t, startUpstream(t, inMemory, paging(1200, resource)), nil, remote.Options{Prefix: "up+"})
	all := strings.Fields(listed(t, c.ClientSession))
	equal(t, len(all), 1200+2)
	contains(t, strings.Join(all, " "), "up+n:{+rest}")
	for i := 1190; i < 1200; i++ {
		uri := resource(i).URI
		equal(t, c.Text("up+"+uri), uri)
	}
}

// BenchmarkManyResources mounts 100,000 resources that match no template, and
// fetches them a second time. Its peak includes the upstream, and is that of the
// process, so run it alone.
func BenchmarkManyResources(b *testing.B) {
	const count = 100_000
	fetched := make(chan struct{}, 1)
	server := paging(count, func(i int) *mcp.Resource {
		if i == count-1 {
			select {
			case fetched <- struct{}{}:
			default:
			}
		}
		return &mcp.Resource{
			URI: fmt.Sprintf("file:///project/folder-%d/note-%d.md", i/100, i), Name: fmt.Sprintf("note-%d.md", i),
			Description: "A note of the project, in Markdown.", MIMEType: "text/markdown",
		}
	})
	up := &upstream{link: inMemory}
	up.start(server)
	defer up.stop()
	for b.Loop() {
		mux := resources.NewMux(nil)
		u := check.Value(remote.Mount(b.Context(), mux, up.connect, &remote.Options{Refresh: time.Millisecond}))
		<-fetched
		<-fetched
		check.Value(mux.Read(b.Context(), "file:///project/folder-999/note-99999.md"))
		u.Close()
	}
	status, _ := os.ReadFile("/proc/self/status")
	if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
		mib := check.Value(strconv.ParseFloat(string(peak[1]), 64)) / 1024
		b.ReportMetric(mib, "peak-MiB")
		if mib > 200 {
			b.Errorf("the peak is %.0f MiB, want under 200", mib)
		}
	}
}
