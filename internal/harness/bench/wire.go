package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

// A wireRow is one request that several kinds of server answer side by side.
type wireRow struct {
	transport string
	version   string
	templates int
	work      string // "read", "tool" for read_resource, or "list" for the list of templates
	size      int    // of the text that is read
}

func (r wireRow) String() string {
	work := fmt.Sprintf("%s of %d bytes", r.work, r.size)
	if r.work == "list" {
		work = "list"
	}
	return fmt.Sprintf("%s, %s, %d templates, %s", r.transport, r.version, r.templates, work)
}

// kinds returns the servers of a row, ours first.
func (r wireRow) kinds() []string {
	switch {
	case r.work != "read":
		return []string{withServe, muxOnSDK}
	case r.size == smallText:
		return []string{withServe, sdkFixed, mcpGo, sdkTemplates}
	}
	return []string{withServe, sdkFixed, mcpGo}
}

const smallText = 400

// target returns the most time that serve may take, as a share of a peer's, or 0.
func (r wireRow) target(peer string) float64 {
	switch {
	case peer == sdkFixed && r.size == smallText:
		return 1.15
	case peer == sdkFixed:
		return 0.6
	case peer == mcpGo && r.size > smallText && r.transport == "http":
		return 1.7
	case peer == mcpGo:
		return 1
	}
	return 0
}

func benchWire(transport string) error {
	wanted, err := regexp.Compile(*caseExpr)
	if err != nil {
		return err
	}
	var rows []wireRow
	for _, size := range []int{smallText, 40_000, 1_000_000} {
		for _, templates := range []int{10, 1000} {
			rows = append(rows, wireRow{transport, modern, templates, "read", size}, wireRow{transport, legacy, templates, "read", size})
		}
	}
	rows = append(rows, wireRow{transport, modern, 10, "tool", 40_000}, wireRow{transport, modern, 1000, "list", 0})
	for _, r := range rows {
		if wanted.MatchString(r.String()) {
			if err := r.report(); err != nil {
				return fmt.Errorf("%v: %w", r, err)
			}
		}
	}
	return nil
}

func (r wireRow) report() error {
	var clients []*rawClient
	var contenders []*contender
	for _, kind := range r.kinds() {
		c, err := startChild(r, kind)
		if err != nil {
			return err
		}
		defer c.stop()
		clients, contenders = append(clients, c), append(contenders, each(kind, r.asker(c)))
	}
	if err := race(contenders...); err != nil {
		return err
	}
	fmt.Println(r)
	for i, c := range contenders {
		fmt.Printf("  %-14s %9s, server CPU %9s", c.name, duration(c.ns), duration(float64(clients[i].stop())))
		if i > 0 {
			fmt.Printf("   serve takes %.2fx", 1/c.ratio)
		}
		if target := r.target(c.name); target > 0 {
			fmt.Printf(", target %.2fx: %s", target, verdict(1/c.ratio <= target))
		}
		fmt.Println()
	}
	return nil
}

// asker returns a function that makes the row's request. It decodes the first
// reply and checks only the length of the rest, so that the time is the server's.
func (r wireRow) asker(c *rawClient) func(i int) error {
	uris, firstLength := sample(uriFormat, r.templates), 0
	return func(i int) error {
		uri := uris[i%sampled]
		method, name, params := "resources/read", uri, `"uri":"`+uri+`"`
		switch r.work {
		case "tool":
			method, name, params = "tools/call", "read_resource", `"name":"read_resource","arguments":{`+params+`}`
		case "list":
			method, name, params = "resources/templates/list", "", ""
		}
		reply, err := c.call(method, name, params)
		if i == 0 && r.isRight(reply) {
			firstLength = len(reply)
		}
		if err == nil && (firstLength == 0 || len(reply) < firstLength) {
			err = fmt.Errorf("got %.300s", reply)
		}
		return err
	}
}

func (r wireRow) isRight(reply []byte) bool {
	type content struct{ Text string }
	var message struct {
		Result struct {
			Contents, Content []content
			ResourceTemplates []struct{}
		}
	}
	if json.Unmarshal(reply[max(0, bytes.IndexByte(reply, '{')):], &message) != nil { // It may be in an event.
		return false
	}
	if r.work == "list" {
		return len(message.Result.ResourceTemplates) == r.templates
	}
	return slices.Equal(append(message.Result.Contents, message.Result.Content...), []content{{sourceText(r.size)}})
}
