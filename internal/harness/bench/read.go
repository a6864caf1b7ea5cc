package main

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"
)

func connect(server *mcp.Server, client *mcp.Client, version string) (*mcp.ClientSession, error) {
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(context.Background(), far, nil); err != nil {
		return nil, err
	}
	return client.Connect(context.Background(), near, &mcp.ClientSessionOptions{ProtocolVersion: version})
}

// benchRead compares each way to mount with the least that the bare SDK could
// cost. Under Mount the SDK compiles a template for every read, so its peer is
// the SDK with one template, and not with fixed URIs.
func benchRead() error {
	for _, version := range []string{modern, legacy} {
		fmt.Printf("the SDK's client in memory, protocol %s\n", version)
		if err := compareReads(version, 1.15, floor, newServer, bareSDK); err != nil {
			return err
		}
		if err := compareReads(version, 1.05, sdkOneTemplate, mounted); err != nil {
			return err
		}
	}
	return nil
}

// compareReads reports the kinds of server beside the first, and says whether
// the second is within the target ratio.
func compareReads(version string, target float64, kinds ...string) error {
	var contenders []*contender
	for _, kind := range kinds {
		templates := 1000
		if kind == sdkOneTemplate {
			templates = 1
		}
		server, err := sdkServer(kind, templates)
		if err != nil {
			return err
		}
		session, err := connect(server, mcp.NewClient(impl, nil), version)
		if err != nil {
			return err
		}
		defer session.Close()
		uris := sample(uriFormat, templates)
		contenders = append(contenders, each(kind, func(i int) error {
			res, err := session.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: uris[i%sampled]})
			if err == nil && res.Contents[0].Text != answer {
				err = fmt.Errorf("read %q", res.Contents[0].Text)
			}
			return err
		}))
	}
	if err := report(kinds[1]+", with 1,000 templates", contenders...); err != nil {
		return err
	}
	peer, ours := contenders[0], contenders[1]
	fmt.Printf("  %s: %.2fx against a target of %.2fx, and %+.0f allocations\n",
		verdict(ours.ratio <= target), ours.ratio, target, ours.allocs-peer.allocs)
	return nil
}
