//go:build unix

package main

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	osuser "os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/mcpres/mcpres/internal/testing/check"
)

// startPostgres runs Debian's server until the test ends, on a socket in a
// temporary folder and on no port. It returns the URL.
func startPostgres(tb testing.TB) string {
	found := check.Value(filepath.Glob("/usr/lib/postgresql/*/bin/initdb"))
	if len(found) == 0 && os.Getenv("CI") == "true" {
		tb.Fatal("PostgreSQL is not installed")
	} else if len(found) == 0 {
		tb.Skip("PostgreSQL is not installed")
	}
	dir := check.Value(os.MkdirTemp("", "pg")) // a socket's path has to be short
	tb.Cleanup(func() { os.RemoveAll(dir) })
	var attr syscall.SysProcAttr
	if os.Getuid() == 0 { // the server refuses to run as root
		account := check.Value(osuser.Lookup("postgres"))
		uid, gid := check.Value(strconv.Atoi(account.Uid)), check.Value(strconv.Atoi(account.Gid))
		attr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		check.Must(tb, os.Chown(dir, uid, gid))
	}

	ctx, cancel := context.WithTimeout(tb.Context(), 8*time.Minute)
	tb.Cleanup(cancel)
	var log bytes.Buffer
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(found[0]), name), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr, cmd.Stderr, cmd.WaitDelay = dir, &attr, &log, 10*time.Second
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
		return cmd
	}
	if err := command("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C").Run(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, &log)
	}
	server := command("postgres", "-F", "-k", dir, "-c", "listen_addresses=", "-p", "5432")
	check.Must(tb, server.Start())
	tb.Cleanup(func() {
		_ = server.Wait() // the test's context has ended, and that stops it
		if tb.Failed() {
			tb.Log(&log)
		}
	})

	source := "postgres:///postgres?user=test&port=5432&host=" + url.QueryEscape(dir)
	check.Eventually(tb, "PostgreSQL takes connections", func() bool {
		conn, err := pgx.Connect(ctx, source)
		return err == nil && conn.Close(ctx) == nil
	})
	return source
}

func TestPostgres(t *testing.T) {
	source := startPostgres(t)
	t.Run("reads", func(t *testing.T) { testReads(t, source) })
	t.Run("changes", func(t *testing.T) { testChanges(t, source) })

	t.Run("only the changed row is announced", func(t *testing.T) {
		c, writer := serveRows(t, source, 3)
		one, two := check.Value(c.Watch("db://users/u0000001")), check.Value(c.Watch("db://users/u0000002"))
		writer.MustExec(`UPDATE users SET name = 'new' WHERE id = 'u0000001'`)
		await(t, one)
		select {
		case <-two:
			t.Error("another row's subscriber was told")
		case <-time.After(200 * time.Millisecond):
		}
		writer.MustExec(`TRUNCATE users`)
		await(t, two)
	})

	t.Run("listening resumes", func(t *testing.T) {
		c, writer := serveRows(t, source, 3)
		heard := check.Value(c.Watch("db://users/u0000001"))
		writer.MustExec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query = 'LISTEN users'`)
		await(t, heard) // as a change may have been missed
		writer.MustExec(`DELETE FROM users`)
		await(t, heard)
	})
}

func BenchmarkPostgres(b *testing.B) { benchmark(b, startPostgres(b)) }
