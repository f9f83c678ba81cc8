package reference

import (
	"fmt"
	"math"
	"slices"
)

// Compare returns nil if got is a right answer where want is the reference
// result. Otherwise the error names the first wrong element and counts them.
func Compare(got, want *Array) error {
	if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) {
		return fmt.Errorf("got %v%v, want %v%v", got.DType, got.Shape, want.DType, want.Shape)
	}
	wrong, first := 0, ""
	for i, index := range indices(want.Shape) {
		if want.admits(i, got.Data[i]) {
			continue
		}
		if wrong++; wrong == 1 {
			first = fmt.Sprintf("at %v got %.9g, want %s", index, got.Data[i], want.describe(i))
		}
	}
	if wrong > 0 {
		return fmt.Errorf("%d of %d elements are wrong: %s", wrong, len(want.Data), first)
	}
	return nil
}

// admits reports whether got is the rounding of some value within element i's
// bound. So a narrow float gets no more room than its one rounding needs.
func (a *Array) admits(i int, got float64) bool {
	v := a.Data[i]
	if a.Slack == nil || !a.DType.IsFloat() || math.IsNaN(v) || math.IsInf(v, 0) {
		v = Round(a.DType, v)
		return math.IsNaN(v) && math.IsNaN(got) || math.Float64bits(v) == math.Float64bits(got)
	}
	lo, hi := Round(a.DType, v-a.Slack[i]), Round(a.DType, v+a.Slack[i])
	// An end is NaN if it overflows a format that has no infinities.
	if math.IsNaN(got) {
		return math.IsNaN(lo) || math.IsNaN(hi)
	}
	return (got >= lo || got >= v-a.Slack[i]) && (got <= hi || got <= v+a.Slack[i])
}

func (a *Array) describe(i int) string {
	if a.Slack == nil || !a.DType.IsFloat() {
		return fmt.Sprintf("exactly %.9g", Round(a.DType, a.Data[i]))
	}
	return fmt.Sprintf("%.9g ± %.2g", a.Data[i], a.Slack[i])
}
