// Demo shows what Weft does: in the terminal, on a page and in a window.
// Run it with --help for its commands.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/apps/demo/race"
)

const help = `
Demo shows what Weft does.

  demo               check and time matrix products on each device
  demo serve         build the demo page and serve it on localhost
  demo site FOLDER   write the demo page as a static site
  demo window        open the reaction-diffusion scene in a window

Each command takes --help.`

// main does without cli.Main, which leaves the main goroutine: a window needs it.
func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt kills at once
	os.Exit(cli.Report(os.Stderr, "demo", run(ctx, os.Args[1:], os.Stdout)))
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	commands := map[string]cli.Program{"serve": runServe, "site": runSite, "window": runWindow}
	if len(args) > 0 && commands[args[0]] != nil {
		return commands[args[0]](ctx, args[1:], stdout)
	}
	flags := cli.NewFlags("demo", help)
	budget := flags.Duration("time", race.Budget, "leave out products that would end after this `duration`")
	operands, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(operands) > 0:
		return flags.Misuse("no command is called %q", operands[0])
	case *budget < 0:
		return flags.Misuse("--time cannot be negative")
	}
	return multiply(ctx, time.Now().Add(*budget), stdout)
}

func runServe(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("demo serve", "Demo serve builds the demo page and serves it to this machine alone.")
	port := flags.Int("port", 8080, "the port's `number`, or 0 for any free one")
	source := sourceFlag(flags)
	if err := parseFlagsOnly(flags, args, stdout); err != nil {
		return err
	}
	return serve(ctx, *source, *port, stdout)
}

func runSite(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("demo site", "Demo site FOLDER writes the demo page into a folder that is new, is empty,\nor holds an earlier copy.")
	source := sourceFlag(flags)
	operands, err := flags.Parse(args, stdout)
	if err != nil {
		return err
	}
	if len(operands) != 1 || operands[0] == "" {
		return flags.Misuse("name one folder to write the site to")
	}
	return writeSite(ctx, *source, operands[0], stdout)
}

func runWindow(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("demo window", "Demo window opens a reaction-diffusion scene to paint on.\nWEFT_DEVICE=cpu or webgpu chooses the device.")
	if err := parseFlagsOnly(flags, args, stdout); err != nil {
		return err
	}
	return window(ctx, stdout)
}

func sourceFlag(flags *cli.Flags) *string {
	return flags.String("source", "", "the `folder` of a clone of Weft to build from, if none is found")
}

func parseFlagsOnly(flags *cli.Flags, args []string, stdout io.Writer) error {
	operands, err := flags.Parse(args, stdout)
	if err == nil && len(operands) > 0 {
		return flags.Misuse("unexpected argument %q", operands[0])
	}
	return err
}
