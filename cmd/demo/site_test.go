//go:build !js

package main

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestSiteSparesOtherFiles(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "index.html")
	if err := os.WriteFile(mine, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	expectRun(t, demo(t, nil, "site", dir), 1, "holds other files, such as index.html")
	expectRun(t, demo(t, nil, "site", mine), 1, "index.html")
	if got, err := os.ReadFile(mine); string(got) != "mine" {
		t.Errorf("the file now holds %q (%v)", got, err)
	}
}

func TestSiteSaysWhatIsMissing(t *testing.T) {
	target := filepath.Join(t.TempDir(), "site")
	expectRun(t, demo(t, nil, "site", target, "--source", t.TempDir()), 1, "not the root of a clone")
	expectRun(t, demo(t, []string{"PATH=" + t.TempDir()}, "site", target), 1, "the go command")
	if _, err := os.Stat(target); err == nil {
		t.Error("a failed build left a folder")
	}
}

func TestServeReportsATakenPort(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	port := strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)
	expectRun(t, demo(t, nil, "serve", "--port", port), 1, port+".*--port")
}
