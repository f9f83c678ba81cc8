package reaction

import (
	"errors"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

const width, height = 23, 14

type cell struct{ u, v float64 }

type grid [height][width]cell

// plainStep follows the equations in the package's comment to the letter.
func plainStep(g grid, p Pattern) grid {
	next, feed, kill := g, float64(p.Feed), float64(p.Kill)
	for y := range height {
		for x := range width {
			var spread cell
			for i, l := range laplacian {
				near := g[y][x] // beyond the edge, so that nothing flows
				if at := image.Pt(x+i%3-1, y+i/3-1); at.In(image.Rect(0, 0, width, height)) {
					near = g[at.Y][at.X]
				}
				spread.u, spread.v = spread.u+float64(l)*near.u, spread.v+float64(l)*near.v
			}
			u, v := g[y][x].u, g[y][x].v
			next[y][x] = cell{
				u + diffusionU*spread.u - u*v*v + feed*(1-u),
				v + diffusionV*spread.v + u*v*v - (feed+kill)*v,
			}
		}
	}
	return next
}

func TestFieldFollowsTheEquations(t *testing.T) {
	const steps = 30
	var want grid
	for y := range want {
		for x := range want[y] {
			want[y][x] = cell{1, 0}
			onLine := math.Hypot(float64(x-min(max(x, 4), 12)), float64(y-5)) <= 2.5
			onDab := math.Hypot(float64(x-19), float64(y-11)) <= 1.5
			if onLine || onDab {
				want[y][x] = cell{1 - painted, painted}
			}
		}
	}
	for range steps {
		want = plainStep(want, Patterns[0])
	}

	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		f := NewField(t.Context(), dev, width, height)
		defer f.Close()
		got := make([]byte, width*height)
		if err := errors.Join(
			f.Paint(Stroke{4, 5, 12, 5, 2.5}), f.Paint(Stroke{19, 11, 19, 11, 1.5}),
			f.Step(Patterns[0], 1), f.Step(Patterns[0], steps-1), f.Levels(t.Context(), got),
		); err != nil {
			t.Fatal(err)
		}
		for i, level := range got {
			if w := min(255, want[i/width][i%width].v*255/richest); math.Abs(float64(level)-w) > 1.01 {
				t.Fatalf("cell (%d, %d) has level %d, want %.2f", i%width, i/width, level, w)
			}
		}
		if err := errors.Join(f.Clear(), f.Step(Patterns[0], 1), f.Levels(t.Context(), got)); err != nil || slices.Max(got) != 0 {
			t.Errorf("after Clear: highest level %d, error %v", slices.Max(got), err)
		}
	})
}

func TestNoPatternDiesOutOrEvensOut(t *testing.T) {
	dev := testenv.CPU(t)
	for _, p := range Patterns {
		f := NewField(t.Context(), dev, 128, 64)
		levels := make([]byte, 128*64)
		err := errors.Join(f.Paint(Stroke{20, 20, 90, 45, 3}), f.Paint(Stroke{30, 45, 60, 15, 3}), f.Step(p, 4000), f.Levels(t.Context(), levels))
		if low, high := slices.Min(levels), slices.Max(levels); err != nil || high-low < 100 {
			t.Errorf("%s: levels from %d to %d, error %v", p.Name, low, high, err)
		}
		f.Close()
	}
}

func BenchmarkStep(b *testing.B) {
	const steps = 16
	for name, open := range map[string]func(testing.TB) *tensor.Device{"cpu": testenv.CPU, "webgpu": testenv.WebGPU} {
		b.Run(name, func(b *testing.B) {
			f := NewField(b.Context(), open(b), 256, 128)
			defer f.Close()
			levels := make([]byte, 256*128)
			picture := func() {
				if err := errors.Join(f.Step(Patterns[0], steps), f.Levels(b.Context(), levels)); err != nil {
					b.Fatal(err)
				}
			}
			if err := f.Paint(Stroke{20, 64, 236, 64, 3}); err != nil {
				b.Fatal(err)
			}
			picture()
			for b.Loop() {
				picture()
			}
			b.ReportMetric(float64(steps*b.N)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
