package bench

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// fourier returns the transform of complex signals, or of real ones, along all axes but the first.
func fourier(isReal bool) operation {
	transform := fft.Forward
	if isReal {
		transform = fft.Real
	}
	return operation{
		form:  "BATCHxN, or BATCHxHxW for images",
		sweep: []string{"1x1048576", "1x1024x1024", "4096x400"},
		valid: func(s []int) bool { return len(s) == 2 || len(s) == 3 },
		shapes: func(s []int) ([][]int, []int) {
			spectrum := append(slices.Clone(s), 2)
			if isReal {
				spectrum[len(s)-1] = s[len(s)-1]/2 + 1
				return [][]int{s}, spectrum
			}
			return [][]int{spectrum}, spectrum
		},
		peerTolerance: 0x1p-14, // TF.js uses the sin and cos of WGSL, which are loose
		referenceFor:  func(s []int, in []operand) func(at int) (float64, float64) { return fourierReference(s, in[0], isReal) },
		weft: func(s *ops.Scope, in []*tensor.Tensor) *tensor.Tensor {
			if rank := in[0].Rank(); rank == 4 || isReal && rank == 3 {
				return transform(s, in[0], 1, 2)
			}
			return transform(s, in[0])
		},
	}
}

// fourierReference sums the definition. A signal of one axis is an image of one row.
func fourierReference(s []int, x operand, isReal bool) func(at int) (want, scale float64) {
	width := s[len(s)-1]
	height, bins := count(s[1:])/width, width
	signal := make([]complex128, count(s))
	for i := range signal {
		if isReal {
			signal[i], bins = complex(x(i), 0), width/2+1
		} else {
			signal[i] = complex(x(2*i), x(2*i+1))
		}
	}
	down, across := rootsOfUnity(height), rootsOfUnity(width)
	return func(at int) (want, scale float64) {
		column, row, image := at/2%bins, at/2/bins%height, at/2/bins/height
		var sum complex128
		for i := range height {
			var partial complex128
			power := 0
			for _, z := range signal[(image*height+i)*width:][:width] {
				partial, scale = partial+z*across[power], scale+math.Abs(real(z))+math.Abs(imag(z))
				if power += column; power >= width {
					power -= width
				}
			}
			sum += partial * down[i*row%height]
		}
		return [...]float64{real(sum), imag(sum)}[at%2], scale
	}
}

func rootsOfUnity(n int) []complex128 {
	roots := make([]complex128, n)
	for k := range roots {
		roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	return roots
}
