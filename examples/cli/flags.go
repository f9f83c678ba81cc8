package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
)

// Flags is a set of flags that may come before, between or after the operands.
type Flags struct {
	*flag.FlagSet
	help string
}

// NewFlags starts the flags of a command, such as "weft matmul". Its help text
// is followed by the list of flags.
func NewFlags(command, help string) *Flags {
	f := &Flags{FlagSet: flag.NewFlagSet(command, flag.ContinueOnError), help: help}
	f.SetOutput(io.Discard)
	return f
}

// Parse sets the flags and returns the operands, which include all after "--".
// If asked for help, it writes that to stdout and returns [flag.ErrHelp].
func (f *Flags) Parse(args []string, stdout io.Writer) ([]string, error) {
	var operands []string
	for len(args) > 0 {
		err := f.FlagSet.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			f.printHelp(stdout)
			return nil, err
		}
		if err != nil {
			return nil, f.Misuse("%v", err)
		}
		rest := f.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(operands, rest...), nil
		}
		operands, args = append(operands, rest[0]), rest[1:]
	}
	return operands, nil
}

// Misuse returns the error for a wrong command line, which points to the help.
func (f *Flags) Misuse(format string, args ...any) error {
	return Misuse(f.Name(), format, args...)
}

// Misuse is [Flags.Misuse] for a command that has no flags of its own.
func Misuse(command, format string, args ...any) error {
	return usageError(fmt.Sprintf(format, args...) + fmt.Sprintf(" (see %q)", command+" --help"))
}

type usageError string

func (e usageError) Error() string { return string(e) }

func (f *Flags) printHelp(w io.Writer) {
	fmt.Fprintln(w, strings.TrimSpace(f.help))
	heading := "\nFlags:\n"
	f.VisitAll(func(fl *flag.Flag) {
		value, usage := flag.UnquoteUsage(fl)
		if fl.DefValue != "" && fl.DefValue != "0" && fl.DefValue != "false" {
			usage += " (default " + fl.DefValue + ")"
		}
		dashes := "--"[:min(len(fl.Name), 2)]
		fmt.Fprintf(w, "%s  %-18s %s\n", heading, dashes+fl.Name+" "+value, usage)
		heading = ""
	})
}
