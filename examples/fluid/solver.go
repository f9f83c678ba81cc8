package main

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A solver advances the incompressible Navier-Stokes equations on a periodic square of side 2π,
// in the form that has only the vorticity ω:
//
//	∂ω/∂t = −u ∂ω/∂x − v ∂ω/∂y + ν ∇²ω,   u = ∂ψ/∂y,   v = −∂ψ/∂x,   ∇²ψ = −ω
//
// It is pseudo-spectral. Its state is the spectrum of ω, where a derivative is a product, and it
// goes back to the grid only to multiply fields. Rows of a grid go along x, and columns along y.
type solver struct {
	derivatives *tensor.Tensor // the factors that turn ω into u, v, ∂ω/∂x and ∂ω/∂y
	resolved    *tensor.Tensor // 1 for the waves that are kept, and else 0
	decay       *tensor.Tensor // what viscosity leaves of each wave in half a step
	timeStep    float64

	program *ops.Program // of one step
}

// newSolver returns a solver for grids of n×n points, whose tensors belong to s. The size is even.
func newSolver(s *ops.Scope, n int, viscosity, timeStep float64) *solver {
	// With samples 1/n apart, the frequencies are whole wave numbers. The last axis of 1
	// broadcasts over the two parts of a complex number.
	kx := fft.RealFrequencies(s, dtype.F32, n, 1/float64(n)).View(1, -1, 1).BroadcastTo(n, n/2+1, 1)
	ky := fft.Frequencies(s, dtype.F32, n, 1/float64(n)).View(-1, 1, 1).BroadcastTo(n, n/2+1, 1)
	squares := s.Add(s.Mul(kx, kx), s.Mul(ky, ky))
	nonZero := s.Maximum(squares, s.Scalar(1)) // the mean has no wave number, and moves nothing
	factors := s.Stack(0, s.Div(ky, nonZero), s.Neg(s.Div(kx, nonZero)), kx, ky)

	// Orszag's two-thirds rule: a product of waves below n/3 cannot alias onto one of them.
	resolved := s.Less(s.Maximum(kx, s.Abs(ky)), s.Scalar(float64(n)/3))

	v := &solver{
		derivatives: s.Concat(-1, s.ZerosLike(factors), factors), // each times i
		resolved:    s.Cast(resolved, dtype.F32),
		decay:       s.Exp(s.Mul(squares, s.Scalar(-viscosity*timeStep/2))),
		timeStep:    timeStep,
	}
	v.program = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{v.step(s, in[0])}
	})
	return v
}

func (v *solver) close() { v.program.Close() }

// spectrum returns the state for a grid of vorticity.
func (v *solver) spectrum(s *ops.Scope, grid *tensor.Tensor) *tensor.Tensor {
	return s.Mul(fft.Real(s, grid, 0, 1), v.resolved)
}

// vorticity returns the grid for a state.
func vorticity(s *ops.Scope, state *tensor.Tensor) *tensor.Tensor {
	return fft.InverseReal(s, state, 0, 1)
}

// fields returns the grids of u, v, ∂ω/∂x and ∂ω/∂y, from one batch of transforms.
func (v *solver) fields(s *ops.Scope, state *tensor.Tensor) *tensor.Tensor {
	return fft.InverseReal(s, fft.Mul(s, v.derivatives, state), 1, 2)
}

// advection returns the rate at which the flow's own motion changes a state.
func (v *solver) advection(s *ops.Scope, state *tensor.Tensor) *tensor.Tensor {
	f := v.fields(s, state)
	return v.spectrum(s, s.Neg(s.Add(s.Mul(f.Select(0, 0), f.Select(0, 2)), s.Mul(f.Select(0, 1), f.Select(0, 3)))))
}

// step is the classical Runge-Kutta method with an integrating factor. That solves the viscous
// term exactly, so only the flow's speed limits the time step.
func (v *solver) step(s *ops.Scope, state *tensor.Tensor) *tensor.Tensor {
	decayed := func(x *tensor.Tensor) *tensor.Tensor { return s.Mul(x, v.decay) }
	moved := func(x, rate *tensor.Tensor, steps float64) *tensor.Tensor {
		return s.Add(x, s.Mul(rate, s.Scalar(steps*v.timeStep)))
	}
	k1 := v.advection(s, state)
	k2 := v.advection(s, decayed(moved(state, k1, 0.5)))
	k3 := v.advection(s, moved(decayed(state), k2, 0.5))
	k4 := v.advection(s, decayed(moved(decayed(state), k3, 1)))
	halfway := moved(decayed(moved(state, k1, 1.0/6)), s.Add(k2, k3), 1.0/3)
	return moved(decayed(halfway), k4, 1.0/6)
}

// advance takes some steps, and writes the new state over the old.
func (v *solver) advance(s *ops.Scope, state *tensor.Tensor, steps int) error {
	for range steps {
		step := s.Child()
		err := step.Assign(state, v.program.Run(step, state)[0])
		if step.Close(); err != nil {
			return err
		}
	}
	return nil
}
