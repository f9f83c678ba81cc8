package reference

import "math"

// A Resampling resizes the last axes of an array, with pixel centres at the halves and the
// edge repeated beyond the ends. It weighs every pixel by the product of a Filter's values
// along each axis. The stored results cover the other ways to map coordinates.
type Resampling struct {
	Filter    func(distance float64) float64
	Antialias bool
}

// Box is the filter of the nearest pixel, or the later of two.
func Box(distance float64) float64 { return truth(distance > -0.5 && distance <= 0.5) }

// Triangle is the filter of linear interpolation.
func Triangle(distance float64) float64 { return max(1-math.Abs(distance), 0) }

// Keys is the filter of cubic convolution, with a coefficient of -3/4.
func Keys(distance float64) float64 {
	switch d := math.Abs(distance); {
	case d < 1:
		return (5*d*d*d - 9*d*d + 4) / 4
	case d < 2:
		return -0.75 * (d*d*d - 5*d*d + 8*d - 4)
	default:
		return 0
	}
}

// Of resizes x. Its bound is that of a dot product for each axis, and allows for weights
// that were computed in f64 from rounded positions.
func (r Resampling) Of(x *Array, size ...int) *Array {
	first := len(x.Shape) - len(size)
	weights := make([][][]float64, len(size))
	for axis, n := range size {
		weights[axis] = r.weights(x.Shape[first+axis], n)
	}
	return Approximate(x.DType, append(x.Shape[:first:first], size...), func(at []int) (float64, float64) {
		var sum dot
		magnitude, pixels := 0.0, x.Data[x.position(append(at[:first:first], make([]int, len(size))...)):]
		for i, from := range indices(x.Shape[first:]) {
			weight := 1.0
			for axis, pixel := range from {
				weight *= weights[axis][at[first+axis]][pixel]
			}
			if weight != 0 {
				sum.add(pixels[i], weight)
				magnitude += math.Abs(pixels[i])
			}
		}
		v, slack := sum.result(x.DType)
		return v, float64(len(size))*slack + 0x1p-46*magnitude
	})
}

// weights returns, for each of out results, the weight of each of in pixels.
func (r Resampling) weights(in, out int) [][]float64 {
	stretch := 1.0
	if r.Antialias {
		stretch = max(float64(in)/float64(out), 1)
	}
	weights := make([][]float64, out)
	for i := range weights {
		weights[i] = make([]float64, in)
		sum := 0.0
		for pixel := -2*in - 2; pixel < 3*in+2; pixel++ {
			weight := r.Filter(float64((2*pixel+1)*out-(2*i+1)*in) / float64(2*out) / stretch)
			weights[i][min(max(pixel, 0), in-1)] += weight
			sum += weight
		}
		for pixel := range weights[i] {
			weights[i][pixel] /= sum
		}
	}
	return weights
}
