package layout

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func positions(l Layout) []int {
	all := make([]int, l.Len())
	for i := range all {
		all[i] = l.Position(i)
	}
	return all
}

func drawShape(t *rapid.T) []int {
	return rapid.SliceOfN(rapid.IntRange(1, 5), 0, 4).Draw(t, "shape")
}

// drawFactors draws a shape of n elements.
func drawFactors(t *rapid.T, n int) (shape []int) {
	for range rapid.IntRange(0, 4).Draw(t, "rank") {
		d := rapid.IntRange(1, 6).Filter(func(d int) bool { return n%d == 0 }).Draw(t, "factor")
		shape, n = append(shape, d), n/d
	}
	return append(shape, n)
}

// drawView draws a chain of views of l that leaves it with elements.
func drawView(t *rapid.T, l Layout) Layout {
	for range rapid.IntRange(0, 4).Draw(t, "views") {
		axis, bound := rapid.IntRange(-2, 3), rapid.IntRange(-6, 6)
		v, err := l, error(nil)
		switch rapid.IntRange(0, 4).Draw(t, "kind") {
		case 0:
			v, err = l.Transpose(axis.Draw(t, "a"), axis.Draw(t, "b"))
		case 1:
			v, err = l.Slice(axis.Draw(t, "axis"), bound.Draw(t, "start"), bound.Draw(t, "stop"), rapid.IntRange(-2, 2).Draw(t, "step"))
		case 2:
			v, err = l.Select(axis.Draw(t, "axis"), bound.Draw(t, "i"))
		case 3:
			v, err = l.BroadcastTo(append([]int{2}, l.Shape()...)...)
		case 4:
			v, _ = l.Reshape(drawFactors(t, l.Len())...)
		}
		if err == nil && v.Rank > 0 && v.Len() > 0 {
			l = v
		}
	}
	return l
}

func TestSliceFollowsPython(t *testing.T) {
	l := Dense(5)
	for _, c := range []struct {
		start, stop, step int
		want              []int
	}{
		{1, 4, 1, []int{1, 2, 3}},
		{-2, math.MaxInt, 1, []int{3, 4}},
		{-9, 9, 2, []int{0, 2, 4}},
		{-1, math.MinInt, -1, []int{4, 3, 2, 1, 0}},
		{9, 0, -3, []int{4, 1}},
		{4, -1, -1, []int{}},
		{3, 1, 1, []int{}},
		{0, 5, math.MaxInt, []int{0}},
		{4, -9, math.MinInt, []int{4}},
	} {
		v, err := l.Slice(0, c.start, c.stop, c.step)
		if err != nil || !slices.Equal(positions(v), c.want) {
			t.Errorf("[%d:%d:%d] = %v, %v; want %v", c.start, c.stop, c.step, positions(v), err, c.want)
		}
	}
}

func TestBadArguments(t *testing.T) {
	l, empty := Dense(2, 3), Dense(0, 3)
	second := func(_ Layout, err error) error { return err }
	for name, err := range map[string]error{
		"rank 9":            Check(make([]int, 9)),
		"negative size":     Check([]int{2, -1}),
		"overflow":          Check([]int{1 << 40, 0, 1 << 40}),
		"axis":              second(l.Transpose(0, 2)),
		"repeated axis":     second(l.Permute(0, -2)),
		"narrow too far":    second(l.Narrow(1, 2, 2)),
		"narrow overflow":   second(l.Narrow(1, 1, math.MaxInt)),
		"step 0":            second(l.Slice(0, 0, 1, 0)),
		"select":            second(l.Select(0, 2)),
		"squeeze":           second(l.Squeeze(0)),
		"unsqueeze":         second(l.Unsqueeze(0, 1, 2, 3, 4, 5, 6)),
		"broadcast down":    second(l.BroadcastTo(3)),
		"broadcast unequal": second(l.BroadcastTo(2, 4)),
		"broadcast pair":    second(Broadcast([]int{2}, []int{3})),
		"reshape":           second(l.Infer([]int{4, -1})),
		"two free sizes":    second(l.Infer([]int{-1, -1})),
		"free and empty":    second(empty.Infer([]int{0, -1})),
	} {
		if !errors.Is(err, ErrShape) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMergeAndSpanKeepPositions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawView(t, Dense(drawShape(t)...))
		want := positions(l)
		from := rapid.IntRange(0, l.Rank).Draw(t, "from")
		Merge(from, rapid.IntRange(from, l.Rank).Draw(t, "to"), &l)
		lo, hi := l.Span()
		if !slices.Equal(positions(l), want) || lo != slices.Min(want) || hi != slices.Max(want)+1 {
			t.Fatalf("%+v spans [%d, %d), want %v", l, lo, hi, want)
		}
	})
}

func TestReshapeFindsEveryView(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawView(t, Dense(drawShape(t)...))
		want, dense := positions(l), Dense(drawFactors(t, l.Len())...)
		// If any layout will do, it is the one that gets the first step on each axis right.
		only := Layout{Offset: want[0]}
		for a, d := range dense.Shape() {
			only.Push(d, want[dense.Strides[a]%len(want)]-want[0])
		}
		v, ok := l.Reshape(dense.Shape()...)
		if ok != slices.Equal(positions(only), want) || ok && !slices.Equal(positions(v), want) {
			t.Fatalf("%+v as %v gives %+v, %v", l, dense.Shape(), v, ok)
		}
	})
}

func TestComposeReachesTheSameElements(t *testing.T) {
	drawn, composed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		drawn++
		source := drawView(t, Dense(drawShape(t)...))
		view, through := drawView(t, Dense(source.Shape()...)), positions(source)
		if !Compose(&view, &source) {
			return
		}
		composed++
		for i, p := range positions(view) {
			if source.Position(i) != through[p] {
				t.Fatalf("element %d is at %d, want %d", i, source.Position(i), through[p])
			}
		}
	})
	if 2*composed < drawn {
		t.Errorf("only %d of %d views composed", composed, drawn)
	}
}
