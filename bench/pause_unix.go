//go:build unix

package main

import (
	"os"
	"os/exec"
	"syscall"
)

// makePausable gives a peer a process group of its own. If the benchmark is killed,
// the system then ends the paused peer, which could not notice by itself.
func makePausable(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// These fail only for a peer that has ended, which shows at its next request.
func pause(p *os.Process)  { _ = p.Signal(syscall.SIGSTOP) }
func resume(p *os.Process) { _ = p.Signal(syscall.SIGCONT) }
