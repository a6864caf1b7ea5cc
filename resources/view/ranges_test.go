package view_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
	"github.com/mcpres/mcpres/resources/resourcetest"
	"github.com/mcpres/mcpres/resources/view"
)

const invalid, failed = -32602, -32603

func TestRanges(t *testing.T) {
	const text = "one\ntwo\r\n\né€😀\nlast"
	eachSetup(t, func(t *testing.T, connect func(*resources.Mux) *resourcetest.Client) {
		c := connect(newMux(t, resources.Options{View: view.New(0)},
			textRoute("small", "text/markdown", text), sourceRoute("large", textSource(text))))
		for query, want := range map[string]string{
			"lines=1":                      "one\n",
			"lines=2-3":                    "two\r\n\n",
			"lines=4-":                     "é€😀\nlast",
			"lines=5-99999999999999999999": "last",
			"lines=6":                      "",
			"lines=-1":                     "last",
			"lines=-2":                     "é€😀\nlast",
			"lines=-99":                    text,
			"bytes=0-0":                    "o",
			"bytes=4-6":                    "two",
			"bytes=10-10":                  "é",
			"bytes=11-12":                  "€",
			"bytes=16-18":                  "",
			"bytes=20-":                    "last",
			"bytes=20-9223372036854775807": "last",
			"bytes=99-":                    "",
			"bytes=1-99&lines=2":           "wo\r\n",
			"lines=-2&bytes=1-4":           "€",
		} {
			for _, uri := range []string{"app://small?" + query, "app://large?" + query} {
				contents := read(t, c, uri)
				part, _ := view.PartOf(contents[0])
				if len(contents) != 1 || contents[0].Text != want || contents[0].URI != uri ||
					text[part.Start:part.End] != want || part.Total != int64(len(text)) || part.Next != "" {
					t.Errorf("%s: got %+v with %+v, want %q", uri, contents[0], part, want)
				}
			}
		}
		if got := read(t, c, "app://small")[0]; got.Text != text || got.Meta != nil {
			t.Errorf("a whole read gave %+v", got)
		}
	})
}

func TestBadKeys(t *testing.T) {
	blob := &mcp.ResourceContents{Blob: []byte{0, 1, 2}}
	c := connect(t, 0, textRoute("text", "", "a\nb\n"), contentsRoute("blob", blob), sourceRoute("large", textSource("{}")),
		textRoute("broken", "application/json", `{"a":`))
	for _, value := range []string{"", "0", "0-3", "3-2", "-0", "-", "a", "1-2-3", "1,2", "%2B1", "1.5", "--1", "%201"} {
		wantError(t, c, "app://text?lines="+value, invalid, "lines=10-20")
		wantError(t, c, "app://large?lines="+value, invalid, "lines=10-20")
	}
	for _, value := range []string{"", "7", "-5", "3-2", "a-", "0x1-2"} {
		wantError(t, c, "app://text?bytes="+value, invalid, "bytes=0-999")
	}
	wantError(t, c, "app://text?rev=1", invalid, "rev goes with bytes")
	wantError(t, c, "app://text?bytes=0-&rev=", invalid, "rev goes with bytes")
	wantError(t, c, "app://text?lines=1&bytes=0-&rev=1", invalid, "lines cannot be added")
	wantError(t, c, "app://text?select=", invalid, "select=$.stats")
	wantError(t, c, "app://text?select=$", invalid, "needs JSON", "text/plain", "lines=")
	wantError(t, c, "app://broken?select=$", invalid, "not valid", "lines=")
	wantError(t, c, "app://blob?select=$", invalid, "needs JSON")
	wantError(t, c, "app://blob?lines=1", invalid, "not UTF-8", "bytes=0-999")
	wantError(t, c, "app://large?select=$", invalid, "too large for select")
}

func TestBlobRange(t *testing.T) {
	data := []byte("\x89PNG\r\n\x1a\n\xc3\xa9")
	c := connect(t, 0, contentsRoute("png", &mcp.ResourceContents{Blob: data, MIMEType: "image/png"}))
	got := read(t, c, "app://png?bytes=0-8")[0]
	part, _ := view.PartOf(got)
	if string(got.Blob) != string(data[:9]) || got.MIMEType != "application/octet-stream" || part.MIMEType != "image/png" {
		t.Errorf("got %+v", got)
	}
	if got := read(t, c, "app://png?bytes=0-")[0]; got.MIMEType != "image/png" {
		t.Errorf("the whole picture is typed %s", got.MIMEType)
	}
}

// slowRange is the rules of lines and bytes, written with no care for speed.
// An empty value is an absent key.
func slowRange(text, lines, bytes string) (string, bool) {
	number := func(digits string, absent int) int {
		n, ok := new(big.Int).SetString(digits, 10)
		if !ok {
			return absent
		}
		if !n.IsInt64() {
			return 1<<63 - 1
		}
		return int(n.Int64())
	}
	const end = 1<<63 - 1
	if lines != "" {
		all := slices.Collect(strings.Lines(text))
		m := regexp.MustCompile(`^(?:-(\d+)|(\d+)|(\d+)-(\d*))$`).FindStringSubmatch(lines)
		if m == nil {
			return "", false
		}
		first, last := number(m[2]+m[3], 1), number(m[2]+m[4], end)
		if m[1] != "" {
			first = max(1, len(all)-number(m[1], 0)+1)
		}
		if first == 0 || first > last || number(m[1], 1) == 0 {
			return "", false
		}
		text = strings.Join(all[min(first-1, len(all)):min(last, len(all))], "")
	}
	if bytes == "" {
		return text, true
	}
	m := regexp.MustCompile(`^(\d+)-(\d*)$`).FindStringSubmatch(bytes)
	if m == nil {
		return "", false
	}
	first, last := number(m[1], 0), number(m[2], end)
	var kept strings.Builder
	for i, r := range text {
		if first <= i && i <= last {
			kept.WriteRune(r)
		}
	}
	return kept.String(), first <= last
}

func rangeQuery(lines, bytes string) string {
	query := url.Values{}
	if lines != "" {
		query.Set("lines", lines)
	}
	if bytes != "" {
		query.Set("bytes", bytes)
	}
	return strings.ReplaceAll(query.Encode(), "+", "%20")
}

func randomText(r *rand.Rand, size int) string {
	pieces := []string{"a", "word ", "é", "€", "😀", "\"", "\r", "\r\n", "\n", "\n\n"}
	pieces = pieces[:1+r.IntN(len(pieces))]
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(strings.Repeat(pieces[r.IntN(len(pieces))], 1+r.IntN(3)*r.IntN(size/20+1)))
	}
	return b.String()
}

// For any text, budget and range, no page is over the budget and the pages join
// to what was asked for, whether the handler gives the text whole or as a source.
func TestPagesJoin(t *testing.T) {
	r := rand.New(rand.NewPCG(12, 1))
	cuts := 0
	for range 120 {
		budget := 6 + r.IntN(1<<r.IntN(16))
		text := randomText(r, r.IntN(budget*6))
		c := connect(t, budget, textRoute("small", "application/json", text), sourceRoute("large", textSource(text)),
			contentsRoute("blob", &mcp.ResourceContents{Blob: []byte(text)}))
		line, offset := 1+r.IntN(strings.Count(text, "\n")+2), r.IntN(len(text)+2)
		lines := []string{"", "", fmt.Sprint(line, "-"), fmt.Sprint("-", line), fmt.Sprint(line, "-", 2*line)}[r.IntN(5)]
		bytes := []string{"", "", fmt.Sprint(offset/4, "-"), fmt.Sprint(offset/4, "-", offset)}[r.IntN(4)]
		want, _ := slowRange(text, lines, bytes)
		for _, name := range []string{"small", "large"} {
			uri := strings.TrimSuffix("app://"+name+"?"+rangeQuery(lines, bytes), "?")
			got, pages := follow(t, c, uri, budget)
			if got != want {
				t.Fatalf("%s under %d: got %q, want %q", uri, budget, got, want)
			}
			for _, page := range pages[:len(pages)-1] {
				cuts++
				text, _ := splitPage(page[0])
				if page[0].Blob != nil || page[0].MIMEType != "text/plain" || strings.Contains(text, "\n") && !strings.HasSuffix(text, "\n") {
					t.Fatalf("%s under %d: a page is %+v", uri, budget, page[0])
				}
			}
		}
		if got := readAll(t, c, "app://blob"); got != text {
			t.Fatalf("a blob under %d: got %q, want %q", budget, got, text)
		}
		c.Close()
	}
	if cuts < 300 {
		t.Errorf("only %d pages were cut", cuts)
	}
}

func FuzzRanges(f *testing.F) {
	f.Add("a\né€\r\n😀", "2-", "1-4", uint8(0))
	f.Add("one\ntwo\n", "-1", "", uint8(4))
	f.Add("\n\n\n", "99999999999999999999", "0-", uint8(200))
	f.Add("😀\xff😀\xe2\x82", "", "0-", uint8(5))
	f.Fuzz(func(t *testing.T, text, lines, bytes string, budget uint8) {
		query := rangeQuery(lines, bytes)
		if query == "" || len(query) > 1000 || len(text) > 2000 {
			return
		}
		want, ok := slowRange(text, lines, bytes)
		v := view.New(int(budget))
		mux := newMux(t, resources.Options{View: v}, textRoute("small", "", text), sourceRoute("large", textSource(text)))
		if !ok {
			if _, err := mux.Read(t.Context(), "app://large?"+query); !errors.Is(err, resources.ErrInvalid) {
				t.Fatalf("%s: %v, want it refused", query, err)
			}
			return
		}
		c := resourcetest.Connect(t, mux.NewServer(impl, nil), nil)
		large := readAll(t, c, "app://large?"+query)
		if !utf8.ValidString(text) {
			if !strings.Contains(text, large) {
				t.Fatalf("%s: %q is no part of the text", query, large)
			}
			return
		}
		if small, _ := follow(t, c, "app://small?"+query, v.Budget); small != want || large != want {
			t.Fatalf("%s: got %q and %q, want %q", query, small, large, want)
		}
	})
}
