package model

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/apps/bench"
)

// outputsJSON is what "bench/peers/python/models.py outputs" prints.
//
//go:embed outputs.json
var outputsJSON []byte

// tolerance bounds an error relative to the largest output.
const tolerance = 1e-4

// outputs are some of those that PyTorch gave for a model.
type outputs struct {
	bench.Work
	At     []int
	Values []float64
}

func storedOutputs(w bench.Work) (*outputs, error) {
	var all []*outputs
	if err := json.Unmarshal(outputsJSON, &all); err != nil {
		return nil, err
	}
	for _, o := range all {
		if o.Op == w.Op && slices.Equal(o.Shape, w.Shape) {
			return o, nil
		}
	}
	return nil, fmt.Errorf("outputs.json has nothing for %v", w)
}

// Positions implements [bench.Judge].
func (o *outputs) Positions() []int { return o.At }

// Check implements [bench.Judge].
func (o *outputs) Check(got []float64) (worst float64, err error) {
	if len(got) != len(o.Values) {
		return 0, fmt.Errorf("%d results came back for %d samples", len(got), len(o.Values))
	}
	largest := max(slices.Max(o.Values), -slices.Min(o.Values))
	for i, want := range o.Values {
		worst = max(worst, math.Abs(got[i]-want)/largest)
	}
	if !(worst < tolerance) {
		return 0, fmt.Errorf("its outputs differ from those stored from PyTorch by %.2g of the largest", worst)
	}
	return worst, nil
}
