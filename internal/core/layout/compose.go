package layout

// Compose looks through an element-wise result to its sources. Given sources
// of one shape, and a view of a dense tensor of that shape, it rewrites each
// source to the view's shape, so that it reaches the elements that the view's
// elements are computed from. It reports whether such layouts exist; if not,
// the sources are left in no particular state.
func Compose(view *Layout, sources ...*Layout) bool {
	if len(sources) == 0 {
		return true
	}
	Merge(0, sources[0].Rank, sources...)
	base := Dense(sources[0].Shape()...)

	// A position in base is a number whose digits are its index. The view is
	// linear in those digits exactly if stepping through it never carries.
	origin := base.index(view.Offset)
	lo, hi := origin, origin
	var steps [MaxRank][MaxRank]int
	for a, d := range view.Shape() {
		if d > 1 {
			steps[a] = base.index(view.Strides[a])
		}
		for b, step := range steps[a] {
			lo[b] += min(0, step*(d-1))
			hi[b] += max(0, step*(d-1))
		}
	}
	for b, d := range base.Shape() {
		if lo[b] < 0 || hi[b] >= d {
			return false
		}
	}
	for _, source := range sources {
		composed := Layout{Offset: source.Offset + source.distance(origin)}
		for a, d := range view.Shape() {
			composed.Push(d, source.distance(steps[a]))
		}
		*source = composed
	}
	return true
}

// index returns the index at a distance from the start of the dense layout l.
// Its entries take the sign of the distance.
func (l *Layout) index(distance int) (index [MaxRank]int) {
	for a := range l.Rank {
		index[a], distance = distance/l.Strides[a], distance%l.Strides[a]
	}
	return index
}

func (l *Layout) distance(index [MaxRank]int) (distance int) {
	for a := range l.Rank {
		distance += index[a] * l.Strides[a]
	}
	return distance
}
