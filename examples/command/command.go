// Package command is the examples' command line: flags, exit codes and progress bars.
//
// Like all under examples, it is code to copy from. It is no part of Weft's API, and
// may change in any release.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"unicode"
)

// Main runs a program and exits. An interrupt cancels its context, and a second one
// ends it at once.
func Main(name string, run func(ctx context.Context, args []string, stdout io.Writer) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	err := run(ctx, os.Args[1:], os.Stdout)
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return
	case errors.Is(err, context.Canceled):
		fmt.Fprintf(os.Stderr, "%s: interrupted\n", name)
		os.Exit(130)
	case errors.As(err, new(Misuse)):
		fmt.Fprintf(os.Stderr, "%s: %s (see \"%[1]s --help\")\n", name, Printable(err.Error()))
		os.Exit(2)
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, Printable(strings.ReplaceAll(err.Error(), "\n", "; ")))
	os.Exit(1)
}

// A Misuse is the error for a wrong command line.
type Misuse string

func (m Misuse) Error() string { return string(m) }

// Parse sets the flags, which may stand among the operands, and returns the operands.
// If asked for help, it writes that to stdout and returns [flag.ErrHelp].
func Parse(flags *flag.FlagSet, args []string, help string, stdout io.Writer) (operands []string, err error) {
	flags.SetOutput(io.Discard)
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			printHelp(stdout, help, flags)
			return nil, err
		} else if err != nil {
			return nil, Misuse(err.Error())
		}
		rest := flags.Args()
		if used := args[:len(args)-len(rest)]; len(rest) == 0 || len(used) > 0 && used[len(used)-1] == "--" {
			return append(operands, rest...), nil
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
	return operands, nil
}

func printHelp(w io.Writer, help string, flags *flag.FlagSet) {
	fmt.Fprintf(w, "%s\n\nFlags:\n", strings.TrimSpace(help))
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		if f.DefValue != "" && f.DefValue != "0" {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(w, "  --%-16s %s\n", f.Name+" "+value, usage)
	})
}

// Printable escapes the control characters of text from a file, which could otherwise
// command the terminal.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
