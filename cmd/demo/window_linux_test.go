package main

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/internal/testing/testenv"
)

// startXvfb returns a new display's name, and the file that holds its pixels.
func startXvfb(t *testing.T) (display, screen string) {
	t.Helper()
	xvfb, err := exec.LookPath("Xvfb")
	testenv.Need(t, err)
	dir := t.TempDir()
	cmd := exec.Command(xvfb, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x512x24", "-fbdir", dir)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt) // unlike a kill, lets it remove its socket
		_ = cmd.Wait()
	})
	number, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal("Xvfb did not start:", err)
	}
	return ":" + strings.TrimSpace(number), filepath.Join(dir, "Xvfb_screen0")
}

func TestWindowShowsAGrowingPattern(t *testing.T) {
	if testing.Short() {
		t.Skip("starts an X server")
	}
	display, screen := startXvfb(t)
	cmd := demo(t, []string{"DISPLAY=" + display}, "window")
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	// The file is a short header and then blue, green, red and a spare for each pixel.
	const size = 1024 * 512 * 4
	dyed := func() (count int) {
		file, err := os.ReadFile(screen)
		if err != nil {
			t.Fatal(err)
		}
		for i := len(file) - size; i < len(file); i += 4 {
			if file[i+2] > 200 {
				count++
			}
		}
		return count
	}
	timeout := time.After(2 * time.Minute)
	for first, now := 0, 0; first == 0 || now < 2*first; {
		select {
		case err := <-exited:
			if strings.Contains(log.String(), "cannot open a window") { // no OpenGL, say
				testenv.Need(t, errors.New(log.String()))
			}
			t.Fatalf("the demo ended: %v\n%s", err, &log)
		case <-timeout:
			t.Fatalf("the pattern went from %d pixels to %d", first, now)
		case <-time.After(100 * time.Millisecond):
		}
		// The very first sight of the pattern may be of half a frame.
		seen := now > 0
		if now = dyed(); seen && first == 0 {
			first = now
		}
	}

	_ = cmd.Process.Signal(os.Interrupt)
	if err := <-exited; err != nil {
		t.Errorf("after an interrupt: %v\n%s", err, &log)
	}
}
