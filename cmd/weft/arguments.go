package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/apps/bench"
)

// parseWorks parses a command line whose operands are ops.
func parseWorks(flags *cli.Flags, selection *bench.Selection, args []string, stdout io.Writer) ([]bench.Work, error) {
	names, err := flags.Parse(args, stdout)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = []string{"gemm"}
	}
	var opNames []string
	for _, name := range names {
		if name == "all" {
			opNames = append(opNames, bench.Ops()...)
		} else {
			opNames = append(opNames, name)
		}
	}
	works, err := selection.Works(opNames)
	if err != nil {
		return nil, flags.Misuse("%v", err)
	}
	return works, nil
}

// parseList returns the distinct names in a comma-separated list.
func parseList(list string) (names []string, err error) {
	if list == "" {
		return nil, nil
	}
	for _, name := range bench.List(list) {
		if name == "" {
			return nil, fmt.Errorf("the list %q has an empty entry", list)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
