//go:build !unix && !js

package main

import (
	"os"
	"os/exec"
	"runtime"
	"time"
)

func makePausable(*exec.Cmd) {}

// pause has no signal to send here, so it waits for the peer's idle threads to
// stop spinning.
func pause(*os.Process) {
	if runtime.GOMAXPROCS(0) > 1 {
		time.Sleep(200 * time.Millisecond)
	}
}

func resume(*os.Process) {}
