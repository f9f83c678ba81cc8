package main

import (
	"os/exec"
	"syscall"
	"testing"
)

func TestPeerIsPausedBetweenRequests(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `while read -r request; do echo '{"library": "echo"}'; done`)
	f := &field{scratch: t.TempDir()}
	defer f.close() // which would hang if it left the peer paused
	r, err := f.startProcess(cmd)
	for range 2 {
		if err != nil {
			t.Fatal(err)
		}
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
			t.Fatalf("its status is %#x, %v", status, err)
		}
		_, err = r.call(request{Do: "hello"})
	}
}
