package cli_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/weftgpu/weft/examples/cli"
)

func TestFlagsGoAnywhere(t *testing.T) {
	for line, want := range map[string]string{
		"-o x a b":        "x [a b]",
		"a --o=x b":       "x [a b]",
		"a b -o x":        "x [a b]",
		"- -o - b":        "- [- b]",
		"a -o x -- -o -b": "x [a -o -b]",
	} {
		flags := cli.NewFlags("tool", "")
		o := flags.String("o", "", "")
		operands, err := flags.Parse(strings.Fields(line), io.Discard)
		if got := fmt.Sprint(*o, " ", operands); err != nil || got != want {
			t.Errorf("%s: got %s, %v, want %s", line, got, err, want)
		}
	}
}

func TestHelp(t *testing.T) {
	flags := cli.NewFlags("tool", "Usage: tool")
	flags.Int("top", 5, "print `k` rows")
	var out strings.Builder
	_, err := flags.Parse([]string{"a", "-h"}, &out)
	const want = "Usage: tool\n\nFlags:\n  --top k            print k rows (default 5)\n"
	if !errors.Is(err, flag.ErrHelp) || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestReport(t *testing.T) {
	for _, c := range []struct {
		err  error
		code int
		line string
	}{
		{nil, 0, ""},
		{flag.ErrHelp, 0, ""},
		{errors.Join(errors.New("a"), errors.New("\x1b[2J")), 1, "tool: a; \\x1b[2J\n"},
		{cli.Misuse("tool", "no"), 2, "tool: no (see \"tool --help\")\n"},
		{fmt.Errorf("reading: %w", context.Canceled), 130, "tool: interrupted\n"},
	} {
		var out strings.Builder
		if code := cli.Report(&out, "tool", c.err); code != c.code || out.String() != c.line {
			t.Errorf("%v: got %d %q, want %d %q", c.err, code, out.String(), c.code, c.line)
		}
	}
}
