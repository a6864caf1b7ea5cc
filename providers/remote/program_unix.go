//go:build unix

package remote

import (
	"cmp"
	"os/exec"
	"syscall"
	"time"
)

// startGroup starts cmd, and returns a function that ends it and all that it started.
func startGroup(cmd *exec.Cmd) (end func(), err error) {
	attr := *cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	attr.Setpgid, attr.Pgid = !attr.Setsid, 0 // a new session is a new group too
	cmd.SysProcAttr = &attr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := -cmd.Process.Pid
	return func() {
		deadline := time.Now().Add(stopGrace)
		for err := syscall.Kill(group, syscall.SIGTERM); err == nil; err = syscall.Kill(group, 0) {
			if time.Now().After(deadline) {
				_ = syscall.Kill(group, syscall.SIGKILL)
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}, nil
}
