package operator

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/ops"
)

func detectionRows() map[string]row {
	return map[string]row{
		"NonMaxSuppression": {since: 10, in: arity{2, 5}, traits: Eager, build: nonMaxSuppression},
		"RoiAlign":          {since: 10, in: arity{3, 3}, traits: Eager | widens, build: roiAlign},
	}
}

// A box has the least and the greatest coordinate on each of two axes. Its arithmetic is
// in f32, so that an overlap at the threshold is judged as other runtimes judge it.
type box [2]struct{ from, to float32 }

func newBox(numbers []float64, centered bool) (b box) {
	for axis := range b {
		first, second := float32(numbers[axis]), float32(numbers[2+axis])
		if centered {
			first, second = first-second/2, first+second/2
		}
		b[axis].from, b[axis].to = min(first, second), max(first, second)
	}
	return b
}

func (b box) area() float32 { return float32(max(b[0].to-b[0].from, 0) * max(b[1].to-b[1].from, 0)) }

// overlap returns the intersection over the union.
func (b box) overlap(other box) float32 {
	var common box
	for axis := range b {
		common[axis].from, common[axis].to = max(b[axis].from, other[axis].from), min(b[axis].to, other[axis].to)
	}
	if common.area() == 0 {
		return 0
	}
	return common.area() / (b.area() + other.area() - common.area())
}

// nonMaxSuppression runs on the host, since each choice depends on the ones before.
func nonMaxSuppression(n *node) function {
	centered := n.flag("center_point_box")
	return func(c *call) *Tensor {
		boxShape, shape := c.value(0).Shape(), c.value(1).Shape()
		need(len(shape) == 3 && slices.Equal(boxShape, []int{shape[0], shape[2], 4}),
			"needs boxes [N B 4] and scores [N C B], not %v and %v", boxShape, shape)
		classes, count, scores := shape[1], shape[2], c.floats(1)
		most, overlapLimit, leastScore := c.int(2, 0), float32(c.float(3, 0)), c.float(4, math.NaN())
		var boxes []box
		for numbers := range slices.Chunk(c.floats(0), 4) {
			boxes = append(boxes, newBox(numbers, centered))
		}
		var selected []int
		for list := 0; list*count < len(scores); list++ {
			image, scores := list/classes, scores[list*count:][:count]
			candidates := slices.DeleteFunc(span(0, count), func(i int) bool { return scores[i] <= leastScore })
			slices.SortStableFunc(candidates, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
			for _, i := range c.suppress(boxes[image*count:], candidates, most, overlapLimit) {
				selected = append(selected, image, list%classes, i)
			}
		}
		return c.upload(int64s(selected, len(selected)/3, 3))
	}
}

// suppress returns the first candidates, up to some number, that overlap no earlier one by more than a limit.
func (c *call) suppress(boxes []box, candidates []int, most int, limit float32) (kept []int) {
	for _, i := range candidates {
		if c.checkContext(); len(kept) >= most {
			break
		}
		if !slices.ContainsFunc(kept, func(j int) bool { return boxes[i].overlap(boxes[j]) > limit }) {
			kept = append(kept, i)
		}
	}
	return kept
}

// An aligner is the attributes of RoiAlign.
type aligner struct {
	bins      [2]int
	ratio     int
	scale     float64
	halfPixel bool
}

func roiAlign(n *node) function {
	a := aligner{
		bins:  [2]int{n.positive("output_height", 1), n.positive("output_width", 1)},
		ratio: n.int("sampling_ratio", 0), scale: n.float("spatial_scale", 1),
		halfPixel: n.opset >= 16 && n.oneOf("coordinate_transformation_mode", "half_pixel", "output_half_pixel") == "half_pixel",
	}
	averages := n.oneOf("mode", "avg", "max") == "avg"
	return func(c *call) *Tensor {
		x, regions, images := c.ranked(0, 4, 4), c.floats(1), c.ints(2)
		need(slices.Equal(c.value(1).Shape(), []int{len(images), 4}), "regions of shape %v do not fit %d indices", c.value(1).Shape(), len(images))
		y := valid(c.Zeros(x.DType(), len(images), x.Dim(1), a.bins[0], a.bins[1]))
		for i, image := range images {
			need(0 <= image && image < x.Dim(0), "image %d is not one of %d", image, x.Dim(0))
			step := &call{Scope: c.Child()}
			terms := a.terms(step, x.Select(0, image), regions[4*i:])
			if averages { // a sample has four terms
				check(step.Assign(y.Select(0, i), step.times(step.Mean(terms, 2, 4), 4)))
			} else {
				check(step.Assign(y.Select(0, i), step.Max(terms, 2, 4)))
			}
			step.Close()
		}
		return y
	}
}

// terms returns the weighted pixels [C, rows, terms, columns, terms] that the bins of a region x1, y1, x2, y2 are made of.
func (a *aligner) terms(c *call, image *Tensor, region []float64) *Tensor {
	for axis, bins := range a.bins {
		pixels, weights := a.taps(region[1-axis], region[3-axis], bins, image.Dim(1+axis))
		picked := c.IndexSelect(image, 1+axis, c.upload(int64s(pixels, len(pixels))))
		image = valid(c.Mul(picked, ops.FromSliceAs(c.Scope, image.DType(), weights, alongAxis(len(weights), 1+axis, 3)...)))
	}
	return c.reshape(image, image.Dim(0), a.bins[0], image.Dim(1)/a.bins[0], a.bins[1], image.Dim(2)/a.bins[1])
}

// taps returns the two pixels of each sample along an axis of some size, and their weights.
func (a *aligner) taps(start, end float64, bins, size int) (pixels []int, weights []float64) {
	const mostSamples = 1 << 16
	start, length := float64(float32(start*a.scale)), float64(float32(end*a.scale)-float32(start*a.scale))
	if a.halfPixel {
		start -= 0.5
	} else {
		length = max(length, 1)
	}
	perBin := float64(a.ratio)
	if a.ratio <= 0 {
		perBin = math.Ceil(length / float64(bins))
	}
	samples := max(perBin, 1) * float64(bins)
	need(samples <= mostSamples && !math.IsNaN(start+length), "a region of length %v takes more than %d samples", length, mostSamples)
	for i := range int(samples) {
		at := start + (float64(i)+0.5)*length/samples
		if at < -1 || at > float64(size) || perBin < 1 {
			pixels, weights = append(pixels, 0, 0), append(weights, 0, 0)
			continue
		}
		before, fraction := math.Modf(max(0, min(at, float64(size-1))))
		pixels, weights = append(pixels, int(before), min(int(before)+1, size-1)), append(weights, 1-fraction, fraction)
	}
	return pixels, weights
}
