package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrNeedsAuth is the refusal of [Listen] to open a server to the network
// without [Options.OAuth] or [Options.Auth].
var ErrNeedsAuth = errors.New("an address other than loopback needs a bearer token")

// Listen listens on a TCP address, for [HTTP]. Unlike with [net.Listen], an
// address with no host, such as ":8080", is on loopback, and any address but
// loopback needs [Options.OAuth] or [Options.Auth].
func Listen(addr string, opts *Options) (net.Listener, error) {
	resolved, err := resolve(addr, opts.withDefaults())
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", resolved.String())
}

func resolve(addr string, o Options) (*net.TCPAddr, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, err
	}
	if !o.authenticates() && !resolved.IP.IsLoopback() {
		return nil, ErrNeedsAuth
	}
	return resolved, nil
}

// HTTP serves [Handler] at the path /mcp on ln, until ctx ends. It then closes
// ln, ends the notification streams, gives other requests [Options.Grace] to
// finish, and returns nil.
func HTTP(ctx context.Context, ln net.Listener, server *mcp.Server, opts *Options) error {
	o := opts.withDefaults()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h := newHandler(ctx, server, o)
	mux := http.NewServeMux()
	mux.Handle("/mcp", h)
	mux.Handle("/.well-known/", h)

	var unused unusedConns
	web := &http.Server{
		Handler:        mux,
		ReadTimeout:    o.IOTimeout,
		WriteTimeout:   o.IOTimeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ConnState:      unused.track,
		ErrorLog:       slog.NewLogLogger(o.Logger.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() {
		served <- web.Serve(ln)
		unused.close()
		cancel()
	}()
	<-ctx.Done()

	grace, stop := context.WithTimeout(context.Background(), o.Grace)
	defer stop()
	if web.Shutdown(grace) != nil {
		o.Logger.Warn("requests cut off at shutdown", "grace", o.Grace)
		web.Close()
	}
	h.sessions.wait(grace)
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// unusedConns holds the connections that have not sent a request yet. Clients
// open spare ones, and http.Server.Shutdown waits five seconds for each.
type unusedConns struct{ conns sync.Map }

func (u *unusedConns) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		u.conns.Store(conn, nil)
	} else {
		u.conns.Delete(conn)
	}
}

func (u *unusedConns) close() {
	for conn := range u.conns.Range {
		conn.(net.Conn).Close()
	}
}
