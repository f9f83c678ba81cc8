//go:build !js

package main

import (
	"image/gif"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const testSize = 32

func onEachDevice(t *testing.T, test func(t *testing.T, s *ops.Scope)) {
	for name, open := range map[string]func(testing.TB) *tensor.Device{"cpu": testenv.CPU, "webgpu": testenv.WebGPU} {
		t.Run(name, func(t *testing.T) {
			s := ops.NewScope(t.Context(), open(t))
			defer s.Close()
			test(t, s)
		})
	}
}

func number(t *testing.T, x *tensor.Tensor) float64 {
	t.Helper()
	value, err := tensor.Item[float64](t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestPhysics(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		gap := func(state *tensor.Tensor, want func(x, y float64) float64) float64 {
			return number(t, s.Max(s.Abs(s.Sub(vorticity(s, state), sampled(s, testSize, want)))))
		}
		advance := func(v *solver, state *tensor.Tensor, steps int) {
			if err := v.advance(s, state, steps); err != nil {
				t.Fatal(err)
			}
		}
		const viscosity, timeStep = 0.05, 0.02
		viscous, ideal := newSolver(s, testSize, viscosity, timeStep), newSolver(s, testSize, 0, timeStep)
		defer viscous.close()
		defer ideal.close()

		// Taylor and Green's vortices keep their shape, and decay as e^(−νk²t).
		vortices := func(time float64) func(x, y float64) float64 {
			return func(x, y float64) float64 { return math.Cos(2*x) * math.Cos(3*y) * math.Exp(-13*viscosity*time) }
		}
		state := viscous.spectrum(s, sampled(s, testSize, vortices(0)))
		if advance(viscous, state, 25); !(gap(state, vortices(25*timeStep)) < 1e-5) {
			t.Errorf("the vortices are %v from the exact solution", gap(state, vortices(25*timeStep)))
		}

		// For these waves u = −½ sin 2y and v = sin x, which fixes the size and the sign of the advection.
		waves := ideal.spectrum(s, sampled(s, testSize, func(x, y float64) float64 { return math.Cos(x) + math.Cos(2*y) }))
		if g := gap(ideal.advection(s, waves), func(x, y float64) float64 { return 1.5 * math.Sin(x) * math.Sin(2*y) }); !(g < 1e-5) {
			t.Errorf("the advection is %v from the exact one", g)
		}

		// Without viscosity, and without aliasing, energy and enstrophy stay as they are while the eddies move.
		state = ideal.spectrum(s, turbulence(s, testSize))
		start := vorticity(s, state)
		invariants := func() []float64 {
			return []float64{number(t, s.SquaredNorm(ideal.fields(s, state).Narrow(0, 0, 2))), number(t, s.SquaredNorm(vorticity(s, state)))}
		}
		before := invariants()
		advance(ideal, state, 40)
		if after := invariants(); !slices.EqualFunc(before, after, func(a, b float64) bool { return math.Abs(b/a-1) < 1e-4 }) {
			t.Errorf("the energy and the enstrophy went from %v to %v", before, after)
		}
		if change := number(t, s.Div(s.Norm(s.Sub(vorticity(s, state), start)), s.Norm(start))); !(change > 0.5) {
			t.Errorf("the flow changed by only %v of itself", change)
		}
	})
}

func TestWritesAnAnimation(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cpu")
	path := filepath.Join(t.TempDir(), "flow.gif")
	if err := run(t.Context(), []string{"--size", "48", "--frames", "3", "-o", path}, io.Discard); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	animation, err := gif.DecodeAll(file)
	if err != nil || len(animation.Image) != 3 || animation.Config.Width != 48 {
		t.Fatalf("got %+v, %v", animation, err)
	}
	// The jet's upper edge turns anticlockwise, and its lower edge clockwise.
	if first := animation.Image[0]; first.ColorIndexAt(0, 11) < 200 || first.ColorIndexAt(0, 35) > 55 {
		t.Errorf("the edges have the colours %d and %d", first.ColorIndexAt(0, 11), first.ColorIndexAt(0, 35))
	}
	if left, _ := filepath.Glob(path + "?*"); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestRefusesBadFlags(t *testing.T) {
	for _, line := range []string{"--size 33", "--frames 0", "--viscosity NaN", "--flow lava", "-o . --frames 1"} {
		if err := run(t.Context(), strings.Fields(line), io.Discard); err == nil || !strings.Contains(err.Error(), strings.Fields(line)[0]+" must") {
			t.Errorf("%s gave %v", line, err)
		}
	}
}
