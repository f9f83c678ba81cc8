package reaction

// A Pattern is a pair of rates, named for what grows under them.
type Pattern struct {
	Name       string
	Feed, Kill float32
}

// Patterns lists rates that give very different pictures.
var Patterns = []Pattern{
	{"coral", 0.0545, 0.062},
	{"maze", 0.029, 0.057},
	{"cells", 0.028, 0.061},
	{"waves", 0.018, 0.051},
}

// How fast the chemicals spread. Faster makes larger shapes in fewer steps, and
// turns unstable at about 1.2.
const diffusionU, diffusionV = 1, 0.5

// laplacian is a nine-point stencil, under which shapes grow round, not square.
var laplacian = [9]float32{
	0.05, 0.2, 0.05,
	0.2, -1, 0.2,
	0.05, 0.2, 0.05,
}

// weights returns the linear part of a step: a 3×3 filter for each channel.
func (p Pattern) weights() []float32 {
	const centre = len(laplacian) / 2
	w := make([]float32, 2*len(laplacian))
	u, v := w[:len(laplacian)], w[len(laplacian):]
	for i, l := range laplacian {
		u[i], v[i] = diffusionU*l, diffusionV*l
	}
	u[centre] += 1 - p.Feed
	v[centre] += 1 - p.Feed - p.Kill
	return w
}
