//go:build !js

// Wasmexec runs a js/wasm Go program in a headless browser, with WebGPU:
//
//	go build -o /tmp/wasmexec ./internal/testing/wasmexec
//	GOOS=js GOARCH=wasm go test -exec /tmp/wasmexec ./...
//
// It passes on the arguments, both output streams and the exit status. Go
// leaves a wasm program 8 KiB for its arguments and environment, so only CI,
// WEFT_*, RAPID_* and the Go runtime's own variables go through. The program
// has no file system.
//
// The browser is Chromium, or Firefox with WEFT_BROWSER=firefox. With
// WEFT_NO_WEBGPU=1 Chromium has no adapter.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// timeoutGrace lets the testing package report a time-out itself, with stacks.
// It can't when a goroutine spins, because nothing preempts one in wasm.
const timeoutGrace = 5 * time.Second

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: wasmexec PROGRAM.wasm [ARGUMENT...]")
		os.Exit(2)
	}
	status, err := execute(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "wasmexec:", err)
		status = 1
	}
	os.Exit(status)
}

func execute(args []string) (status int, err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGPIPE)
	defer cancel()
	chosen, err := browserNamed(os.Getenv("WEFT_BROWSER"))
	if err != nil {
		return 0, err
	}
	p := program{
		Args:    args,
		Env:     forwarded(os.Environ()),
		browser: chosen,
		timeout: timeLimit(args),
		stdout:  os.Stdout,
		stderr:  os.Stderr,
	}
	return p.run(ctx)
}

// forwarded picks the variables that the program gets.
func forwarded(environ []string) map[string]string {
	exact := []string{"CI", "GODEBUG", "GOGC", "GOMEMLIMIT", "GOTRACEBACK"}
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(exact, name) || strings.HasPrefix(name, "WEFT_") || strings.HasPrefix(name, "RAPID_") {
			env[name] = value
		}
	}
	return env
}

// timeLimit returns how long a test binary may run, or 0 for no limit. As in
// go test, -timeout does not bound benchmarks.
func timeLimit(args []string) time.Duration {
	var limit time.Duration
	for _, arg := range args {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "-test.bench":
			return 0
		case "-test.timeout":
			if d, err := time.ParseDuration(value); err == nil && d > 0 {
				limit = d + timeoutGrace
			}
		}
	}
	return limit
}
