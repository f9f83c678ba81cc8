//go:build js

package main

import (
	"context"
	"errors"
	"slices"

	"github.com/weftgpu/weft/internal/testing/cases"
	"github.com/weftgpu/weft/wasm"
)

type caseName struct{ Name, Group string }

type verdict struct {
	Index           int
	Outcome, Reason string
}

// chooseCases returns the quick check or the whole table, less the cases that need
// more memory than a phone's tab may have.
func chooseCases(all bool) []cases.Case {
	return slices.DeleteFunc(cases.All(), func(c cases.Case) bool { return c.Heavy || !all && !c.Core })
}

func listCases(all bool) []caseName {
	var names []caseName
	for _, c := range chooseCases(all) {
		names = append(names, caseName{c.Name, c.Group})
	}
	return names
}

// verify reports each case's verdict as progress. It ends if the device is lost,
// which says nothing about the cases.
func (p *page) verify(ctx context.Context, all bool) error {
	dev := p.devices.Main()
	defer dev.Trim()
	for i, c := range chooseCases(all) {
		v := verdict{Index: i, Outcome: "passed"}
		if err := c.Run(ctx, dev); errors.Is(err, cases.ErrSkipped) {
			v.Outcome = "skipped"
		} else if err != nil {
			if p.lost(ctx) {
				return err
			}
			v.Outcome, v.Reason = "failed", err.Error()
		}
		// A case that a stop cut short has failed, but is not reported.
		if err := wasm.Progress(ctx, v); err != nil {
			return err
		}
	}
	return nil
}
