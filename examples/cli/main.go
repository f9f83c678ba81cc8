// Package cli gives Weft's programs one manner: flags anywhere on the line, help
// on standard output, a failure as one line, and a clean stop on Ctrl-C.
//
// Like all under examples, it is code to copy from. It is no part of Weft's API, and
// may change in any release.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// grace is how long an interrupted program has to clean up. It ends one that is
// stuck where no context reaches, such as in a read from a terminal.
const grace = 2 * time.Second

// The exit codes, as shells know them.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// A Program runs with the arguments that follow its name.
type Program func(ctx context.Context, args []string, stdout io.Writer) error

// Main runs a program and exits. An interrupt cancels its context, and ends it soon
// after if it has not returned.
func Main(name string, run Program) {
	PatientMain(name, func(ctx context.Context, args []string, stdout io.Writer) error {
		done := make(chan error, 1)
		context.AfterFunc(ctx, func() {
			time.Sleep(grace)
			done <- ctx.Err()
		})
		go func() { done <- run(ctx, args, stdout) }()
		err := <-done
		if err != nil && ctx.Err() != nil {
			return context.Canceled
		}
		return err
	})
}

// PatientMain is [Main] for a program that saves its work when it is interrupted. Only a
// second interrupt ends it before it returns.
func PatientMain(name string, run Program) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Report(os.Stderr, name, run(ctx, os.Args[1:], os.Stdout)))
}

// Report writes a program's error, if any, as one line, and returns its exit code.
func Report(w io.Writer, name string, err error) int {
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, context.Canceled):
		fmt.Fprintf(w, "%s: interrupted\n", name)
		return exitInterrupted
	}
	fmt.Fprintf(w, "%s: %s\n", name, Printable(strings.ReplaceAll(err.Error(), "\n", "; ")))
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailure
}

// Printable escapes the control characters of text from a file, which could
// otherwise break a table or command the terminal.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(fmt.Sprintf("%q", r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
