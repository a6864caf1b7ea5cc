package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/remote"
	"github.com/mcpres/mcpres/resources"
)

// These only wait, so all run at once, whatever the limit on parallel tests.
func TestStartingAndStopping(t *testing.T) {
	t.Parallel()
	var tests sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"OlderProgramIsAskedToDiscoverOnlyOnce": testOlderProgramIsAskedToDiscoverOnlyOnce,
		"OlderWebServerIgnoresDiscover":         testOlderWebServerIgnoresDiscover,
		"ModernProgramThatIsSlowToStart":        testModernProgramThatIsSlowToStart,
		"ProgramsChildrenEndWithIt":             testProgramsChildrenEndWithIt,
		"FailedMountLeavesNoProgram":            testFailedMountLeavesNoProgram,
	} {
		tests.Go(func() { t.Run(name, test) })
	}
	tests.Wait()
}

func testOlderProgramIsAskedToDiscoverOnlyOnce(t *testing.T) {
	for _, quirk := range []string{"ignores", "exits"} {
		var methods record
		c := clientOf(t, program(&methods, self, "serve", quirk), remote.Options{})
		first := c.Text("m://session")
		contains(t, c.Error("m://crash").Message, "unavailable")
		if c.Text("m://session") == first {
			t.Errorf("process %s answered after its crash", first)
		}
		check.Eventually(t, "both have been heard", func() bool { return strings.Count(methods.String(), "initialize\n") == 2 })
		equal(t, strings.Count(methods.String(), "server/discover"), 1)
	}
}

func testOlderWebServerIgnoresDiscover(t *testing.T) {
	equal(t, clientOf(t, startMock(t, "json", "ignores"), remote.Options{}).Text("m://a"), "m://a")
}

func testModernProgramThatIsSlowToStart(t *testing.T) {
	equal(t, clientOf(t, remote.Command(self, "serve", "slow and modern"), remote.Options{}).Text("m://a"), "m://a")
}

func TestBannerIsLogged(t *testing.T) {
	var log record
	equal(t, clientOf(t, startMock(t, "stdio", "banner"), remote.Options{Logger: log.logger()}).Text("m://a"), "m://a")
	contains(t, log.String(), "Starting, with password=")
	equal(t, strings.Contains(log.String(), "hunter2"), false)
}

func TestOlderTransportIsRemembered(t *testing.T) {
	var refused atomic.Int32
	handler := newMock("").handler("sse")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path != "/messages" {
			refused.Add(1)
		}
		handler(w, r)
	}))
	t.Cleanup(web.Close)
	mux := resources.NewMux(nil)
	mount(t, mux, remote.URL(web.URL, web.Client()), remote.Options{})
	before, first := refused.Load(), check.Value(mux.Read(t.Context(), "m://session")).Contents[0].Text
	web.CloseClientConnections()
	check.Eventually(t, "it has connected again", func() bool {
		res, err := mux.Read(t.Context(), "m://session")
		return err == nil && res.Contents[0].Text != first
	})
	equal(t, refused.Load(), before)
}

func TestOlderTransportCannotLeadToAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was sent a request") }))
	defer other.Close()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream") // even for a POST, as some do
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
		w.(http.Flusher).Flush()
		if r.Method == http.MethodGet {
			<-r.Context().Done()
		}
	}))
	defer web.Close()
	_, err := remote.Mount(t.Context(), resources.NewMux(nil), remote.URL(web.URL, web.Client()), &remote.Options{Logger: quiet})
	contains(t, fmt.Sprint(err), "another host")
}

func TestForgottenSessionIsReplaced(t *testing.T) {
	m := newMock("")
	web := httptest.NewServer(m.handler("json"))
	t.Cleanup(web.Close)
	c := clientOf(t, remote.URL(web.URL, web.Client()), remote.Options{})
	m.sessions.Add(1)
	equal(t, c.Text("m://a"), "m://a")
}

func TestKeyInTheURLIsNotLogged(t *testing.T) {
	const key = "k7Qw9ZxR2mVb8LpT4nYc6HsD"
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(web.Close)
	connect := remote.URL(web.URL+"/"+key+"/mcp?api_key="+key, web.Client())
	_, err := remote.Mount(t.Context(), resources.NewMux(nil), connect, nil)
	var log record
	mount(t, resources.NewMux(nil), connect, remote.Options{NoWait: true, Logger: log.logger()})
	check.Eventually(t, "the outage is logged", func() bool { return strings.Contains(log.String(), "unavailable") })
	for _, text := range []string{fmt.Sprint(err), log.String()} {
		contains(t, text, web.URL)
		equal(t, strings.Contains(text, key), false)
	}
}
