package sweep

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/ops"
)

func TestEveryOpHasARow(t *testing.T) {
	notOps := []string{"Child", "Close", "Device", "Err", "Keep", "Scalar", "Grad", "VJP", "Detach", "Recompute"}
	rows := Rows()
	for m := range reflect.TypeFor[*ops.Scope]().Methods() {
		if slices.ContainsFunc(rows, func(r Row) bool { return r.Work.Op == m.Name }) == slices.Contains(notOps, m.Name) {
			t.Errorf("%s must have a row in the sweep, or else be listed as no op", m.Name)
		}
	}
}

func TestRowsHaveDistinctNames(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range Rows() {
		if seen[r.Work.String()] {
			t.Errorf("two rows are called %q", r.Work)
		}
		seen[r.Work.String()] = true
	}
}

func TestChecksNoticeWrongResults(t *testing.T) {
	reference := Reference{Size: 4, At: []int{0, 1, 2, 3}, Values: []float64{1, -2, 0, 1000}}
	coin := &distribution{mean: 0.5, deviation: 0.5}
	for _, c := range []struct {
		dtype  string
		random *distribution
		got    []float64
		right  bool
	}{
		{"f32", nil, []float64{1, -2, 1e-7, 1000.001}, true},
		{"f32", nil, []float64{1, -2, 0, 1001}, false},
		{"f32", nil, []float64{1, -2, 0}, false},
		{"f64", nil, []float64{1, -2, 0, 1000.001}, false},
		{"i32", nil, []float64{1, -2, 0, 1000}, true},
		{"i32", nil, []float64{1, -2, 1, 1000}, false},
		{"f32", coin, slices.Repeat([]float64{0, 1}, 500), true},
		{"f32", coin, slices.Repeat([]float64{0, 0}, 500), false},
		{"f32", coin, slices.Repeat([]float64{0.5, 0.5}, 500), false},
	} {
		row := Row{Work: bench.Work{DType: c.dtype}, random: c.random}
		if _, err := row.Task(reference).Judge.Check(c.got); (err == nil) != c.right {
			t.Errorf("%s %v: got %v", c.dtype, c.got[:3], err)
		}
	}
}

func TestSummaryPutsTheWorstFirst(t *testing.T) {
	var results []bench.Result
	add := func(op, status string, lead bench.Ratio) {
		work := bench.Work{Op: op, DType: "f32", Variant: "8"}
		results = append(results,
			bench.Result{Work: work, Label: bench.Label{Library: bench.Us}, Status: status, Note: "why"},
			bench.Result{Work: work, Label: bench.Label{Library: "NumPy 2"}, Status: bench.Measured, Lead: lead})
	}
	add("Fast", bench.Measured, bench.Ratio{Median: 8, Low: 7, High: 9, Rounds: 5})
	add("Slow", bench.Measured, bench.Ratio{Median: 0.5, Low: 0.4, High: 0.6, Rounds: 5})
	add("Broken", bench.Wrong, bench.Ratio{})
	var text strings.Builder
	if err := WriteSummary(&text, results); err != nil {
		t.Fatal(err)
	}
	rest := text.String()
	for _, want := range []string{
		"0.50×", "0.40–0.60", "Slow f32 8", "8.00×", "Fast f32 8",
		"geometric mean 2.00× over 2 rows, of which 1 are under 1× and 1 under 0.7×", "Broken f32 8, Weft: wrong: why",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, text.String())
		}
	}
}
