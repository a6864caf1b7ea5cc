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

func benchRead() error {
	const templates = 1000
	uris := sample(uriFormat, templates)
	for _, version := range []string{modern, legacy} {
		var contenders []*contender
		for _, kind := range []string{floor, newServer, mounted, bareSDK} {
			server, err := sdkServer(kind, templates)
			if err != nil {
				return err
			}
			session, err := connect(server, mcp.NewClient(impl, nil), version)
			if err != nil {
				return err
			}
			defer session.Close()
			contenders = append(contenders, each(kind, func(i int) error {
				res, err := session.ReadResource(context.Background(), &mcp.ReadResourceParams{URI: uris[i%sampled]})
				if err == nil && res.Contents[0].Text != answer {
					err = fmt.Errorf("read %q", res.Contents[0].Text)
				}
				return err
			}))
		}
		if err := report("the SDK's client in memory, 1,000 templates, protocol "+version, contenders...); err != nil {
			return err
		}
	}
	return nil
}
