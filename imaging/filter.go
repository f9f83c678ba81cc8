package imaging

import "math"

// A Filter says how resizing weighs the pixels around a point. Each is Pillow's of the same name.
// When an image shrinks, all but Nearest are widened to match, so that every pixel counts.
type Filter int

// The filters.
const (
	Bicubic  Filter = iota // the Catmull-Rom spline, which is Pillow's default
	Bilinear               // a triangle, which is torchvision's default
	Nearest                // the nearest pixel
	Box                    // the mean of the pixels under the result
	Hamming                // a sinc in Hamming's window, one pixel to each side
	Lanczos                // a sinc in a sinc's window, three pixels to each side
)

func (f Filter) check() error {
	if f < Bicubic || f > Lanczos {
		return argumentError("there is no filter %d", f)
	}
	return nil
}

// radius returns the distance beyond which the weight is 0.
func (f Filter) radius() float64 {
	return [...]float64{Bicubic: 2, Bilinear: 1, Box: 0.5, Hamming: 1, Lanczos: 3}[f]
}

// weight returns the filter's value at an offset from its centre.
func (f Filter) weight(offset float64) float64 {
	switch d := math.Abs(offset); {
	case f == Box && offset > -0.5 && offset <= 0.5:
		return 1
	case d >= f.radius():
		return 0
	case f == Bilinear:
		return 1 - d
	case f == Hamming && d > 0:
		return sinc(d) * (float64(float32(0.54)) + float64(float32(0.46))*math.Cos(math.Pi*d)) // Pillow's constants are floats
	case f == Lanczos:
		return sinc(d) * sinc(d/3)
	case d < 1:
		return (1.5*d-2.5)*d*d + 1
	default:
		return -0.5 * (((d-5)*d+8)*d - 4)
	}
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// weightBits is the precision of the weights for 8-bit samples. It leaves room in an int32 for a
// sample, the sign, and a filter's overshoot.
const weightBits = 22

// A window is the run of source pixels that one result averages.
type window struct {
	start   int
	weights []float64 // which sum to 1
	fixed   []int32   // the same in fixed point
}

// windows returns the windows of the results from first up to end, along a side that is resized.
// They count from the first source pixel that any of them reads, which is returned with their span.
func (f Filter) windows(from, to, first, end int) (windows []window, start, span int) {
	scale := float64(from) / float64(to)
	stretch := max(scale, 1)
	radius, squeeze := float64(f.radius()*stretch), 1/stretch
	windows = make([]window, end-first)
	for i := range windows {
		center := float64((float64(first+i) + 0.5) * scale) // the conversion forbids a fused multiply-add
		low, high := max(int(center-radius+0.5), 0), min(int(center+radius+0.5), from)
		if i == 0 {
			start = low
		}
		w, sum := window{low - start, make([]float64, high-low), make([]int32, high-low)}, 0.0
		for j := range w.weights {
			w.weights[j] = f.weight((float64(low+j) - center + 0.5) * squeeze)
			sum += w.weights[j]
		}
		for j := 0; j < len(w.weights) && sum != 0; j++ {
			w.weights[j] /= sum
			w.fixed[j] = int32(math.Round(w.weights[j] * (1 << weightBits)))
		}
		windows[i], span = w, high-start
	}
	return windows, start, span
}

// nearestPixels returns the source pixel of each result from first up to end. For 8-bit images
// Pillow steps from one position to the next, and the rounding of those sums decides the ties.
func nearestPixels(from, to, first, end int, deep bool) []int {
	pixels, step := make([]int, end-first), float64(from)/float64(to)
	for i, position := 0, step/2; i < end; i, position = i+1, position+step {
		if deep {
			position = float64((float64(i) + 0.5) * step)
		}
		if i >= first {
			pixels[i-first] = min(int(position), from-1)
		}
	}
	return pixels
}
