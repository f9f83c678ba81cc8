package layout

import "slices"

// Infer returns the dense layout of a shape with as many elements as l. One
// size may be -1, which stands for whatever is left.
func (l *Layout) Infer(shape []int) (Layout, error) {
	if len(shape) > MaxRank {
		return Layout{}, Check(shape)
	}
	var dims [MaxRank]int
	known := dims[:copy(dims[:], shape)]
	free := slices.Index(known, -1)
	if free >= 0 {
		known[free] = 1
	}
	if Check(known) == nil {
		v := Dense(known...)
		if free >= 0 && v.Len() > 0 {
			known[free] = l.Len() / v.Len()
			v = Dense(known...)
		} else if free >= 0 {
			return Layout{}, Errorf("the -1 in shape %v could stand for any size", slices.Clone(shape))
		}
		if v.Len() == l.Len() {
			return v, nil
		}
	}
	return Layout{}, Errorf("cannot reshape %v to %v", l.shape(), slices.Clone(shape))
}

// Reshape returns the layout that reaches l's elements, in row-major order,
// under another shape of the same length. It reports whether there is one.
func (l *Layout) Reshape(shape ...int) (Layout, bool) {
	v := Dense(shape...)
	v.Offset = l.Offset
	if l.IsDense() || l.Len() == 0 {
		return v, true
	}
	// Each maximal evenly spaced run of l must split into whole new axes.
	runs := *l
	Merge(0, l.Rank, &runs)
	run, left, stride := runs.Rank, 1, 0
	for a := v.Rank - 1; a >= 0; a-- {
		if left == 1 && v.Dims[a] > 1 {
			run--
			left, stride = runs.Dims[run], runs.Strides[run]
		}
		if left%v.Dims[a] != 0 {
			return Layout{}, false
		}
		v.Strides[a] = stride
		left /= v.Dims[a]
		stride *= v.Dims[a]
	}
	return v, true
}

// Merge rewrites the axes in [from, to) of layouts that agree on their sizes
// with as few axes as reach the same positions in the same order: it drops
// axes of size 1 and joins neighbours that every layout steps through evenly.
// It returns how many axes now stand in that range, which may be none.
func Merge(from, to int, layouts ...*Layout) int {
	end := from
	for a := from; a < to; a++ {
		d := layouts[0].Dims[a]
		if d == 1 {
			continue
		}
		joins := end > from
		for _, l := range layouts {
			joins = joins && l.Strides[end-1] == d*l.Strides[a]
		}
		if joins {
			end--
			d *= layouts[0].Dims[end]
		}
		for _, l := range layouts {
			l.Dims[end], l.Strides[end] = d, l.Strides[a]
		}
		end++
	}
	for _, l := range layouts {
		rank := end + copy(l.Dims[end:], l.Dims[to:l.Rank])
		copy(l.Strides[end:], l.Strides[to:l.Rank])
		clear(l.Dims[rank:])
		clear(l.Strides[rank:])
		l.Rank = rank
	}
	return end - from
}
