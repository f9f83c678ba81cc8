package layout

import "slices"

// Transpose swaps two axes.
func (l *Layout) Transpose(a, b int) (Layout, error) {
	a, err := Axis(a, l.Rank)
	if err != nil {
		return Layout{}, err
	}
	b, err = Axis(b, l.Rank)
	if err != nil {
		return Layout{}, err
	}
	v := *l
	v.Dims[a], v.Dims[b] = l.Dims[b], l.Dims[a]
	v.Strides[a], v.Strides[b] = l.Strides[b], l.Strides[a]
	return v, nil
}

// Permute makes axis axes[i] of l the i'th of the result.
func (l *Layout) Permute(axes ...int) (Layout, error) {
	if len(axes) != l.Rank {
		return Layout{}, Errorf("%d axes given for shape %v", len(axes), l.shape())
	}
	if _, err := SetOf(axes, l.Rank); err != nil {
		return Layout{}, err
	}
	v := Layout{Offset: l.Offset}
	for _, a := range axes {
		v.Push(l.Dim(a), l.Stride(a))
	}
	return v, nil
}

// MoveLast moves the marked axes behind the others, keeping their order.
func (l *Layout) MoveLast(set AxisSet) Layout {
	v := Layout{Offset: l.Offset}
	for _, marked := range [...]bool{false, true} {
		for a, d := range l.Shape() {
			if set[a] == marked {
				v.Push(d, l.Strides[a])
			}
		}
	}
	return v
}

// Narrow keeps length entries of an axis from start, which counts from the
// end if negative.
func (l *Layout) Narrow(axis, start, length int) (Layout, error) {
	a, err := Axis(axis, l.Rank)
	if err != nil {
		return Layout{}, err
	}
	from := start
	if from < 0 {
		from += l.Dims[a]
	}
	if from < 0 || length < 0 || length > l.Dims[a]-from {
		return Layout{}, Errorf("%d entries from %d do not fit axis %d of shape %v", length, start, a, l.shape())
	}
	return l.Window(a, from, length), nil
}

// Slice keeps start:stop:step of an axis, by Python's rules.
func (l *Layout) Slice(axis, start, stop, step int) (Layout, error) {
	a, err := Axis(axis, l.Rank)
	if err != nil {
		return Layout{}, err
	}
	if step == 0 {
		return Layout{}, Errorf("step is zero")
	}
	size := l.Dims[a]
	step = max(-size-1, min(step, size+1)) // a longer step selects the same, and could overflow
	lo, hi := 0, size
	if step < 0 {
		lo, hi = -1, size-1
	}
	clip := func(i int) int {
		if i < 0 {
			i += size
		}
		return max(lo, min(i, hi))
	}
	start, stop = clip(start), clip(stop)
	if (step > 0) != (start < stop) || start == stop {
		return l.Window(a, 0, 0), nil
	}
	count := (abs(stop-start)-1)/abs(step) + 1
	v := l.Window(a, start, count)
	if count > 1 {
		v.Strides[a] *= step
	}
	return v, nil
}

// Select keeps entry i of an axis, and drops the axis.
func (l *Layout) Select(axis, i int) (Layout, error) {
	a, err := Axis(axis, l.Rank)
	if err != nil {
		return Layout{}, err
	}
	if i < -l.Dims[a] || i >= l.Dims[a] {
		return Layout{}, Errorf("index %d is out of range for axis %d of shape %v", i, a, l.shape())
	}
	if i < 0 {
		i += l.Dims[a]
	}
	v := l.Window(a, i, 1)
	return v.Squeeze(a)
}

// Squeeze drops the given axes of size 1, or all such axes if none is given.
func (l *Layout) Squeeze(axes ...int) (Layout, error) {
	set, err := SetOf(axes, l.Rank)
	if err != nil {
		return Layout{}, err
	}
	v := Layout{Offset: l.Offset}
	for a, d := range l.Shape() {
		if set[a] && d != 1 {
			return Layout{}, Errorf("axis %d of shape %v is not of size 1", a, l.shape())
		}
		if !set[a] && (d != 1 || len(axes) > 0) {
			v.Push(d, l.Strides[a])
		}
	}
	return v, nil
}

// Unsqueeze inserts axes of size 1 at the given places of the result.
func (l *Layout) Unsqueeze(axes ...int) (Layout, error) {
	rank := l.Rank + len(axes)
	if rank > MaxRank {
		return Layout{}, Errorf("rank %d is above the limit of %d", rank, MaxRank)
	}
	set, err := SetOf(axes, rank)
	if err != nil {
		return Layout{}, err
	}
	v, next := Layout{Offset: l.Offset}, 0
	for a := range rank {
		if set[a] {
			v.Push(1, 0)
			continue
		}
		v.Push(l.Dims[next], l.Strides[next])
		next++
	}
	return v, nil
}

// Unbroadcast cuts each broadcast axis to size 1.
func (l *Layout) Unbroadcast() Layout {
	v := *l
	for a, d := range l.Shape() {
		if l.Strides[a] == 0 {
			v.Dims[a] = min(d, 1)
		}
	}
	return v
}

// shape returns a copy for an error message, so that l stays off the heap.
func (l *Layout) shape() []int { return slices.Clone(l.Shape()) }

func abs(i int) int { return max(i, -i) }
