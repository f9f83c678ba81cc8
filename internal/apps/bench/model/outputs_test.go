package model

import (
	"math"
	"slices"
	"testing"
)

func TestEachModelIsHeldToStoredOutputs(t *testing.T) {
	for _, m := range append(slices.Clone(Native), InBrowser) {
		task, err := m.Task()
		if err != nil {
			t.Fatal(err)
		}
		want := task.Judge.(*outputs).Values
		if _, err := task.Judge.Check(want); err != nil {
			t.Errorf("%v: %v", task.Work, err)
		}
		for name, got := range map[string][]float64{
			"zeros":         make([]float64, len(want)),
			"too few":       want[1:],
			"a NaN":         append([]float64{math.NaN()}, want[1:]...),
			"one that errs": append([]float64{want[0] + 0.1}, want[1:]...),
		} {
			if _, err := task.Judge.Check(got); err == nil {
				t.Errorf("%v: outputs with %s passed", task.Work, name)
			}
		}
	}
}
