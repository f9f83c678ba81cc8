package layout

import "slices"

// BroadcastTo repeats l along new leading axes and along axes of size 1.
func (l *Layout) BroadcastTo(shape ...int) (Layout, error) {
	if slices.Equal(shape, l.Shape()) {
		return *l, nil
	}
	if err := Check(shape); err != nil {
		return Layout{}, err
	}
	v, lead := Layout{Offset: l.Offset}, len(shape)-l.Rank
	for i, d := range shape {
		switch a := i - lead; {
		case a >= 0 && l.Dims[a] == d:
			v.Push(d, l.Strides[a])
		case a < 0 || l.Dims[a] == 1:
			v.Push(d, 0)
		}
	}
	if lead < 0 || v.Rank != len(shape) {
		return Layout{}, Errorf("cannot broadcast %v to %v", l.shape(), slices.Clone(shape))
	}
	return v, nil
}

// Broadcast returns the dense layout of the shape that a and b broadcast to.
func Broadcast(a, b []int) (Layout, error) {
	long, short := a, b
	if len(long) < len(short) {
		long, short = short, long
	}
	var dims [MaxRank]int
	shape := dims[:copy(dims[:], long)]
	tail := shape[len(long)-len(short):]
	for i, d := range short {
		switch {
		case tail[i] == 1:
			tail[i] = d
		case d != 1 && d != tail[i]:
			return Layout{}, Errorf("shapes do not broadcast: %v and %v", slices.Clone(a), slices.Clone(b))
		}
	}
	if err := Check(shape); err != nil {
		return Layout{}, err
	}
	return Dense(shape...), nil
}
