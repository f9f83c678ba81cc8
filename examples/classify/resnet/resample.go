package resnet

import "math"

// The model was trained on Pillow's bicubic resizing, which rounds to bytes
// between its two passes. Resizing any other way moves logits by up to 0.1,
// so this does the same.

// A tap is the run of source pixels that one output pixel averages.
type tap struct {
	start   int
	weights []float64
}

// cubicFilter returns the taps of the middle Size pixels of a side that is resized.
func cubicFilter(from, to int) []tap {
	scale := float64(from) / float64(to)
	stretch := max(scale, 1) // shrinking widens the filter, against aliasing
	margin := math.RoundToEven(float64(to-Size) / 2)
	taps := make([]tap, Size)
	for i := range taps {
		center := (margin + float64(i) + 0.5) * scale
		start, end := max(int(center-2*stretch+0.5), 0), min(int(center+2*stretch+0.5), from)
		weights, sum := make([]float64, end-start), 0.0
		for j := range weights {
			weights[j] = catmullRom(math.Abs(float64(start+j)+0.5-center) / stretch)
			sum += weights[j]
		}
		for j := range weights {
			weights[j] /= sum
		}
		taps[i] = tap{start, weights}
	}
	return taps
}

func catmullRom(x float64) float64 {
	switch {
	case x < 1:
		return (1.5*x-2.5)*x*x + 1
	case x < 2:
		return ((2.5-0.5*x)*x-4)*x + 2
	}
	return 0
}

// resample filters p across and then down. It works only on the rows that the
// second pass reads, so a long strip costs no more than a square.
func (p raster) resample(columns, rows []tap) raster {
	top, last := rows[0].start, rows[len(rows)-1]
	p.origin, p.height = p.origin+top*p.dy, last.start+len(last.weights)-top
	return p.across(columns, 0).transpose().across(rows, top).transpose()
}

// across filters each row of p, whose first column is the taps' column first.
func (p raster) across(taps []tap, first int) raster {
	out := newRaster(len(taps), p.height)
	for y := range p.height {
		for x, t := range taps {
			var sums [3]float64
			for j, w := range t.weights {
				for c, v := range p.at(t.start-first+j, y) {
					sums[c] += w * float64(v)
				}
			}
			for c, sum := range sums {
				out.at(x, y)[c] = uint8(min(max(sum+0.5, 0), 255))
			}
		}
	}
	return out
}
