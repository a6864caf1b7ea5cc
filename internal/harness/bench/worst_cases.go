package main

import (
	"fmt"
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
	cancels      bool   // the client gives up soon after it has sent them
	saves        string // a file to save once all are answered
	only         string // the one transport that it is for, if any
	peak         int    // its target, if that is below peakTarget
}

const (
	aResult         = `"result"`
	aResultOrLimit  = `"result"|limit|more than|at most`
	aResultOrTooBig = `"result"|bytes|large`
)

var worstCases = []worstCase{
	{name: "8 MiB of text", folder: largeFiles, request: reads("file:///%d.txt"), want: aResult},
	{name: "8 MiB that JSON must escape", folder: largeFiles, request: reads("file:///%d.html"), want: aResultOrTooBig},
	{name: "8 MiB of binary", folder: largeFiles, request: reads("file:///%d.bin"), want: aResultOrTooBig},
	{name: "8 MiB of JSON, selected from", folder: largeFiles, request: reads("file:///%d.json?select=$[1]"), want: aResultOrTooBig},
	{name: "8 MiB of JSON, filtered", folder: largeFiles, request: reads("file:///%d.json?select=$[?@.a==1]"), want: aResultOrLimit},
	{name: "8 MiB of JSON, filtered, cancelled", folder: largeFiles, request: reads("file:///%d.json?select=$..[?@.a==1]"), cancels: true},
	{name: "a search in a 4 MB string, cancelled", folder: longString, request: reads("file:///a.json?select=$[?search(@,'a%7B1000%7Db')]"), cancels: true},
	{name: "beside a 2 MB .gitignore", folder: largeIgnoreFile, request: reads("file:///a.txt"), want: aResultOrLimit},
	{name: "go.mod of 120,000 bad lines", folder: badGoMod, request: reads("go://packages/installed"), want: `go\.mod`},
	{name: ".npmrc with a 100 KB section", folder: longSection, request: reads("npm://config"), want: aResultOrLimit},
	{name: "workspaces that double 40 times", folder: doublingWorkspaces, request: reads("npm://packages/installed"), want: aResultOrLimit},
	{name: "5 MB lock file", folder: largeLock, request: reads("npm://packages/installed"), want: aResult},
	{name: "5 MB lock file, 200 subscriptions and a save", folder: largeLock, request: subscribes("npm://packages/p%d"), want: aResult,
		count: 200, saves: "package-lock.json", only: "stdio", peak: 300 << 20},
	{name: "8 MiB AIR config", folder: denseAIR, request: reads("air://config"), want: aResultOrLimit},
	{name: "8 MiB AIR task", folder: denseAIR, request: reads("air://tasks/recent"), want: aResult},
	{name: "8 MiB of secrets", folder: manySecrets, request: reads("file:///%d.yaml"), want: aResultOrTooBig},
	{name: "8 MiB of secrets, cancelled", folder: manySecrets, request: reads("file:///%d.yaml"), cancels: true},
	{name: "documentation of a large package, cancelled", folder: largePackage, request: reads("go://docs/example.test/a"), cancels: true},
	{name: "300 skills with aliases", folder: aliasedSkills, request: calls("skills/list", ""), want: aResult},
	{name: "trees of 55,000 items", folder: longLists, request: reads("crinkle://template/%d.j2/ast"), want: aResultOrTooBig},
	{name: "8,000 misspelt blocks", folder: misspeltBlocks, request: reads("crinkle://template/page.j2/diagnostics"), want: aResult},
	{name: "8 MiB template, cancelled", folder: largeTemplates, request: reads("crinkle://template/%d.j2/diagnostics"), cancels: true},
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
		request: calls("completion/complete", `"ref":{"type":"ref/resource","uri":"file:///{+path}{?glob,grep,icase,context,count,limit,cursor}"},"argument":{"name":"path","value":"page-9"},`)},
	{name: "requests of 4 MB", folder: aliasedYAML, want: aResult,
		request: calls("resources/templates/list", `"pad":"`+strings.Repeat("x", 4_000_000)+`",`)},
	{name: "15,000 sessions", folder: aliasedYAML, request: opens(10), want: aResult, count: 15_000, only: "http"},
	{name: "150 sessions of 1 MB", folder: aliasedYAML, request: opens(1_000_000), want: aResult, count: 150, only: "http"},
	{name: "150 sessions of 4 MB", folder: aliasedYAML, request: opens(4_000_000), want: "may have", count: 150, only: "http"},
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

// subscribes opens a session with its first request, and subscribes with the others.
func subscribes(format string) func(int) request {
	return func(i int) request {
		if i == 0 {
			return opens(1)(i)
		}
		return request{method: "resources/subscribe", params: fmt.Sprintf(`{"uri":"`+format+`"}`, i)}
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
