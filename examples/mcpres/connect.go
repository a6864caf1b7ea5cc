package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/providers/remote"
)

// connectFlags name another server, the upstream, whose resources are served.
type connectFlags struct {
	url     string
	headers []string // as they were written
	command []string
	prefix  string
}

var connectGroup = &group{
	name: "connect",
	flags: func(fs *flag.FlagSet, s *settings) {
		fs.StringVar(&s.connect.url, "connect", "", "use the resources of the MCP server at this `URL`; its bearer token, if any, is MCPRES_CONNECT_TOKEN")
		// The parser would print a value that it is told is wrong, so header checks them.
		fs.Func("header", "with -connect, send this `header`, such as 'X-API-Key: ${KEY}', where ${KEY} is from the environment; may be repeated",
			func(line string) error { s.connect.headers = append(s.connect.headers, line); return nil })
		// cutCommand takes this flag before the parser could. It is here for the help.
		fs.Func("exec", "use the resources of the MCP server that this `command` starts; the rest of the line is its arguments",
			func(string) error { return errors.New("write -exec PROGRAM ARGUMENTS..., with no =") })
		fs.StringVar(&s.connect.prefix, "prefix", "", "with -connect or -exec, put this `text`, such as docs+, before each of that server's URIs")
	},
	enabled: func(s *settings) bool { return s.connect.given() },
	add: func(ctx context.Context, b *builder, _ string) error {
		connect := startCommand(b.connect.command)
		if b.connect.url != "" {
			header, err := b.connect.header()
			if err != nil {
				return err
			}
			connect = remote.URL(b.connect.url, &http.Client{Transport: headerTransport(header)})
		}
		upstream, err := remote.Mount(ctx, b.mux, connect, &remote.Options{Prefix: b.connect.prefix, Logger: b.log})
		if isHangUp(err) {
			// This must not pass for the closing of our own output, which is no failure.
			return errors.New("the other server closed the connection before it had answered")
		}
		if err != nil {
			return err
		}
		b.onExit(upstream.Close)
		if b.connect.prefix == "" {
			b.instruct("The lists", "have the resources of another server, but not its tools.")
		} else {
			b.instruct(b.connect.prefix, "has the resources of another server. Put that prefix before a URI that you find in one of them.")
		}
		return nil
	},
}

// isHangUp reports whether err says that the other end has gone. Which error that
// gives depends on whether our reading or our writing noticed first.
func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) || errors.Is(err, mcp.ErrConnectionClosed)
}

func (f *connectFlags) given() bool { return f.url != "" || f.command != nil }

// cutCommand takes -exec and all that follows it, and returns the arguments
// before it. The command thus needs no quoting, and meets no shell.
func (f *connectFlags) cutCommand(args []string) []string {
	i := slices.IndexFunc(args, func(arg string) bool { return arg == "-exec" || arg == "--exec" })
	if i < 0 {
		return args
	}
	f.command = args[i+1:]
	return args[:i]
}

func (f *connectFlags) check() error {
	switch {
	case f.command != nil && len(f.command) == 0:
		return errors.New("-exec needs a program to run")
	case f.command != nil && f.url != "":
		return errors.New("-connect and -exec cannot be used together")
	case f.prefix != "" && !f.given():
		return errors.New("-prefix needs -connect or -exec")
	case f.headers != nil && f.url == "":
		return errors.New("-header needs -connect")
	case f.url == "":
		return nil
	}
	u, err := url.Parse(f.url)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("-connect %s: want a URL such as http://localhost:8080/mcp; for a program, use -exec", redact.ForLog(f.url))
	}
	_, err = f.header()
	return err
}

var (
	headerLine  = regexp.MustCompile(`^([\w.-]+):(.*)$`)
	environment = regexp.MustCompile(`\$\{\w+\}`)
)

// header returns what to send with each request. Its errors show no value.
func (f *connectFlags) header() (http.Header, error) {
	header := http.Header{}
	for _, line := range f.headers {
		parts := headerLine.FindStringSubmatch(line)
		if parts == nil {
			return nil, errors.New("-header: want NAME: VALUE on one line, such as 'X-API-Key: ${KEY}'")
		}
		name, missing := parts[1], ""
		value := environment.ReplaceAllStringFunc(parts[2], func(reference string) string {
			text := strings.TrimSpace(os.Getenv(strings.Trim(reference, "${}")))
			if text == "" {
				missing = reference
			}
			return text
		})
		if missing != "" {
			return nil, fmt.Errorf("-header %s: %s is not set in the environment", name, missing)
		}
		header.Add(name, strings.TrimSpace(value))
	}
	if token := strings.TrimSpace(os.Getenv("MCPRES_CONNECT_TOKEN")); token != "" && header.Get("Authorization") == "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header, nil
}

// startCommand is like remote.Command, but keeps our tokens from the program.
func startCommand(command []string) remote.ConnectFunc {
	return remote.CommandFunc(func() *exec.Cmd {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(os.Environ(), "MCPRES_TOKEN=", "MCPRES_CONNECT_TOKEN=")
		cmd.Stderr = os.Stderr
		return cmd
	})
}

// A headerTransport adds headers to each request. Neither a redirect nor the
// server can lead a request to another origin, so no other host gets them.
type headerTransport http.Header

func (header headerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	maps.Copy(req.Header, header)
	return http.DefaultTransport.RoundTrip(req)
}
