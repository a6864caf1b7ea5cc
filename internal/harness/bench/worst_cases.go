package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A worstCase is one kind of request, as costly as the default limits allow.
type worstCase struct {
	name         string
	folder       *folder
	request      func(i int) request
	want         string // a regular expression for the start of a reply
	count        int    // how many to send, if more than worstRequests
	collectsLate bool   // the client takes no reply until the server is idle
	httpOnly     bool
}

const (
	aResult         = `"result"`
	aResultOrTooBig = `"result"|bytes|large`
)

var worstCases = []worstCase{
	{name: "8 MiB of text", folder: largeFiles, request: reads("file:///%d.txt"), want: aResult},
	{name: "8 MiB that JSON must escape", folder: largeFiles, request: reads("file:///%d.html"), want: aResultOrTooBig},
	{name: "8 MiB of binary", folder: largeFiles, request: reads("file:///%d.bin"), want: aResultOrTooBig},
	{name: "8 MiB of JSON, selected from", folder: largeFiles, request: reads("file:///%d.json?select=$[1]"), want: aResultOrTooBig},
	{name: "8 MiB of text, not collected", folder: largeFiles, request: reads("file:///%d.txt"), want: aResult, collectsLate: true},
	{name: "1,400 of 200 KB, not collected", folder: largeFiles, request: reads("file:///%d.md"), want: aResult, collectsLate: true, count: 1400},
	{name: "aam.yaml with aliases", folder: aliasedYAML, request: reads("aam://manifest"), want: aResult},
	{name: "aam.yaml of 490,000 items", folder: longYAML, request: reads("aam://manifest"), want: aResult},
	{name: "8 MiB template, diagnostics", folder: largeTemplates, request: reads("crinkle://template/%d.j2/diagnostics"), want: aResult},
	{name: "8 MiB template, tree", folder: largeTemplates, request: reads("crinkle://template/%d.j2/ast"), want: aResultOrTooBig},
	{name: "200,000 files, a miss", folder: manyFiles, request: reads("file:///paeg-%d.html"), want: "not found"},
	{name: "200,000 files, a missed template", folder: manyFiles, request: reads("crinkle://template/paeg-%d.html/ast"), want: "not found"},
	{name: "200,000 files, a template", folder: manyFiles, request: reads("crinkle://template/page-%d.html/diagnostics"), want: aResult},
	{name: "200,000 files, the project's findings", folder: manyFiles, request: reads("crinkle://project/diagnostics"), want: aResult + "|too many"},
	{name: "200,000 files, the findings of 11,111", folder: manyFiles, request: reads("crinkle://project/diagnostics?path=page-2*"), want: aResult},
	{name: "200,000 files, an outline", folder: manyFiles, request: reads("crinkle://template/page-%d.html/outline"), want: aResult},
	{name: "200,000 files, the folder", folder: manyFiles, request: reads("file:///"), want: aResultOrTooBig},
	{name: "200,000 files, the list", folder: manyFiles, request: calls("resources/list", ""), want: aResult},
	{name: "200,000 files, completion", folder: manyFiles, want: aResult,
		request: calls("completion/complete", `"ref":{"type":"ref/resource","uri":"file:///{+path}"},"argument":{"name":"path","value":"page-9"},`)},
	{name: "requests of 4 MB", folder: aliasedYAML, want: aResult,
		request: calls("resources/templates/list", `"pad":"`+strings.Repeat("x", 4_000_000)+`",`)},
	{name: "15,000 sessions", folder: aliasedYAML, request: opens(10), want: aResult, count: 15_000, httpOnly: true},
	{name: "150 sessions of 1 MB", folder: aliasedYAML, request: opens(1_000_000), want: aResult, count: 150, httpOnly: true},
	{name: "150 sessions of 4 MB", folder: aliasedYAML, request: opens(4_000_000), want: "may have", count: 150, httpOnly: true},
}

// A request is a call of the protocol, less its ID.
type request struct{ method, uri, params string }

const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + modern + `","io.modelcontextprotocol/clientCapabilities":{}}`

// reads asks for a different file each time, if the format has a number.
func reads(format string) func(int) request {
	return func(i int) request {
		uri := strings.Replace(format, "%d", fmt.Sprint(i%worstRequests), 1)
		return request{"resources/read", uri, `{"uri":"` + uri + `",` + modernMeta + `}`}
	}
}

func calls(method, fields string) func(int) request {
	r := request{method: method, params: "{" + fields + modernMeta + "}"}
	return func(int) request { return r }
}

// opens starts a session whose client has a name of this length.
func opens(nameBytes int) func(int) request {
	r := request{method: "initialize", params: `{"protocolVersion":"` + legacy + `","capabilities":{},"clientInfo":{"version":"1","name":"` + strings.Repeat("x", nameBytes) + `"}}`}
	return func(int) request { return r }
}

// A folder is a workspace to serve. It is made when a row first needs it.
type folder struct {
	groups string
	fill   func(dir string) error
	dir    string
}

func (f *folder) create(parent string) (string, error) {
	if f.dir != "" {
		return f.dir, nil
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	f.dir = dir
	return dir, f.fill(dir)
}

// repeated fills the largest file that may be read with whole copies of unit.
func repeated(unit string) string {
	return strings.Repeat(unit, (scaled(8<<20, 64<<10)-8)/len(unit))
}

// writeCopies makes the files 0.ENDING to 63.ENDING, which share their disk space.
func writeCopies(dir, ending, content string) error {
	first := filepath.Join(dir, "0."+ending)
	err := os.WriteFile(first, []byte(content), 0o644)
	for i := 1; i < worstRequests && err == nil; i++ {
		err = os.Link(first, filepath.Join(dir, fmt.Sprint(i, ".", ending)))
	}
	return err
}

var largeFiles = &folder{groups: "files", fill: func(dir string) error {
	return errors.Join(
		writeCopies(dir, "txt", repeated("A line of plain text, of the length that such lines have.\n")),
		writeCopies(dir, "html", repeated("<i>&</i>\n")),
		writeCopies(dir, "bin", repeated("\x00\x01\xfe\xff")),
		writeCopies(dir, "json", "["+repeated(`{"a":[1]},`)+"0]"),
		writeCopies(dir, "md", strings.Repeat("Twenty bytes of it.\n", 10_000)))
}}

var largeTemplates = &folder{groups: "crinkle", fill: func(dir string) error {
	return writeCopies(dir, "j2", repeated("{% if a.b %}{{ c|upper }}{% endif %}\n"))
}}

// This file of about 300 bytes stands for nearly as many items as a file may have.
var aliasedYAML = &folder{groups: "aam", fill: func(dir string) error {
	text := "a: &a [x,x,x,x,x,x,x,x,x,x]\n"
	for _, name := range "bcde"[:scaled(4, 2)] {
		text += fmt.Sprintf("%c: &%[1]c [%s*%c]\n", name, strings.Repeat(fmt.Sprintf("*%c,", name-1), 9), name-1)
	}
	if !*once {
		text += "f: [*e,*e,*e]\n"
	}
	return os.WriteFile(filepath.Join(dir, "aam.yaml"), []byte(text), 0o644)
}}

var longYAML = &folder{groups: "aam", fill: func(dir string) error {
	text := "keywords:\n" + strings.Repeat("- a keyword here\n", scaled(490_000, 1000))
	return os.WriteFile(filepath.Join(dir, "aam.yaml"), []byte(text), 0o644)
}}

var manyFiles = &folder{groups: "files,crinkle", fill: func(dir string) error {
	for i := range scaled(200_000, 1000) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("page-%d.html", i)), nil, 0o644); err != nil {
			return err
		}
	}
	return nil
}}
