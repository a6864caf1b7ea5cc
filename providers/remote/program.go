package remote

import (
	"context"
	"os"
	"os/exec"
	"time"
)

// stopGrace is how long a program has for each way of asking it to stop.
const stopGrace = time.Second

// A program is an upstream that runs as a child. Writing goes to its input.
type program struct {
	stdin, stdout *os.File
	stop          context.CancelFunc
	stopped       chan struct{}
}

// startProgram starts cmd. It and its children run until it exits, ctx ends or
// Close is called.
func startProgram(ctx context.Context, cmd *exec.Cmd, w *wire) (*program, error) {
	// The pipes of package exec close when the child exits, with its last words unread.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		_ = stdin.Close()
		return nil, err
	}
	defer childOut.Close()
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = childIn, childOut, stopGrace

	ctx, stop := context.WithCancel(ctx)
	p := &program{stdin: stdin, stdout: stdout, stop: stop, stopped: make(chan struct{})}
	w.programs.RLock()
	release := func() {
		stop()
		_, _ = stdin.Close(), stdout.Close()
		close(p.stopped)
		w.programs.RUnlock()
	}
	var endGroup func()
	if err = ctx.Err(); err == nil {
		endGroup, err = startGroup(cmd)
	}
	if err != nil {
		release()
		return nil, err
	}

	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := cmd.Wait(); err != nil && ctx.Err() == nil {
			w.opts.Logger.Warn("the upstream server's program failed", "prefix", w.opts.Prefix, "error", err)
		}
	}()
	go func() {
		defer release()
		select {
		case <-exited:
		case <-ctx.Done():
			_ = stdin.Close()
			sleep(context.Background(), stopGrace, exited)
		}
		endGroup()
		sleep(context.Background(), stopGrace, exited)
		sleep(ctx, stopGrace, nil) // for the rest of its output to be read
	}()
	return p, nil
}

func (p *program) Write(data []byte) (int, error) { return p.stdin.Write(data) }

// Close returns once the program has stopped.
func (p *program) Close() error {
	p.stop()
	<-p.stopped
	return nil
}
