package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"

	mcpgoserver "github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/serve"
)

// childKinds gives each server a name that can be part of a file's.
var childKinds = map[string]string{"floor": floor, "sdk": bareSDK, "mcpres": newServer, "serve": withServe, "mcpgo": mcpGo}

// serveChild serves a spec such as "stdio-mcpres-100" until stdin closes. Over
// HTTP it first prints its address.
func serveChild(spec string) error {
	parts := strings.Split(spec, "-")
	if len(parts) != 3 || childKinds[parts[1]] == "" {
		return fmt.Errorf("-serve %q: want TRANSPORT-KIND-TEMPLATES", spec)
	}
	overStdio, kind := parts[0] == "stdio", childKinds[parts[1]]
	templates, err := strconv.Atoi(parts[2])
	if err != nil {
		return err
	}
	if kind == mcpGo {
		if overStdio {
			return mcpgoserver.ServeStdio(mcpGoServer(templates))
		}
		return serveHTTP(mcpgoserver.NewStreamableHTTPServer(mcpGoServer(templates)))
	}
	server, err := sdkServer(kind, templates)
	if err != nil {
		return err
	}
	if kind == withServe {
		if overStdio {
			return serve.Stdio(context.Background(), server, nil)
		}
		return serveHTTP(serve.Handler(context.Background(), server, &serve.Options{MaxRate: math.MaxInt}))
	}
	if overStdio {
		return server.Run(context.Background(), &mcp.StdioTransport{})
	}
	// Plain JSON replies, as mcp-go gives.
	return serveHTTP(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{JSONResponse: true}))
}

func serveHTTP(handler http.Handler) error {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer ln.Close()
	fmt.Println(ln.Addr())
	go func() { _ = http.Serve(ln, handler) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
