package parsed_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/providers/aam"
	"github.com/mcpres/mcpres/providers/air"
	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/serve"
)

// aliases returns a few hundred bytes of YAML that expand to nearly the largest result.
func aliases() string {
	text := "a0: &a0 [" + strings.Repeat("lolo,", 10) + "]\n"
	for i := 1; i <= 5; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text
}

func airConfig() string {
	const resource = `{"name":"a","path":"b","type":"library","relationship":"developer"}`
	return `{"name":"p","mode":"develop","resources":{"review":[` + strings.Repeat(resource+",", 40_000) + resource +
		`]},"notes":"` + strings.Repeat("word ", 1<<20) + `"}`
}

// read returns the start of a read's reply and drops the rest. The SDK's client
// would hold several copies of it, which would count as the server's memory.
func read(endpoint, uri string) (string, error) {
	body := `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"` + uri + `"}}`
	req, err := http.NewRequest(http.MethodPost, endpoint, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	start, _ := io.ReadAll(io.LimitReader(res.Body, 300))
	_, err = io.Copy(io.Discard, res.Body)
	return string(start), err
}

// TestPeakMemory makes 64 of the worst allowed reads at once, each on its own
// connection. The peak is the process's, so run one case at a time by naming
// it in LOAD_CASE.
func TestPeakMemory(t *testing.T) {
	name := os.Getenv("LOAD_CASE")
	if name == "" {
		t.Skip("LOAD_CASE is not set")
	}
	c := map[string]struct{ file, text, uri string }{
		"aam-aliases":   {"aam.yaml", aliases(), "aam://manifest"},
		"aam-items":     {"aam.yaml", "a:\n" + strings.Repeat("- xxxxxxxxxxxxx\n", 499_000), "aam://manifest"},
		"air-config":    {".air/air-config.json", airConfig(), "air://config"},
		"air-resources": {".air/air-config.json", airConfig(), "air://resources/all"},
	}[name]
	dir := t.TempDir()
	mux := resources.NewMux(nil)
	for _, err := range []error{
		os.Mkdir(filepath.Join(dir, ".air"), 0o777),
		os.WriteFile(filepath.Join(dir, c.file), []byte(c.text), 0o666),
		mux.Add("aam://", aam.New(dir, &aam.Options{Home: dir}).Routes()...),
		mux.Add("air://", air.New(dir, nil).Routes()...),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	server := mux.NewServer(&mcp.Implementation{Name: "load"}, nil)

	web := httptest.NewServer(serve.Handler(t.Context(), server, &serve.Options{Stateless: true}))
	defer web.Close()

	var wg sync.WaitGroup
	var served atomic.Int32
	for range 64 {
		wg.Go(func() {
			start, err := read(web.URL, c.uri)
			switch {
			case strings.Contains(start, `"result"`):
				served.Add(1)
			case !strings.Contains(start, "busy") && !strings.Contains(start, "ReadTimeout"):
				t.Error(start, err)
			}
		})
	}
	wg.Wait()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	peak := usage.Maxrss >> 10
	t.Logf("%s: %d MiB at the peak; %d served, the rest out of time", name, peak, served.Load())
	if peak >= 768 || served.Load() == 0 {
		t.Fail()
	}
}
