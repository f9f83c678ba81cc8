package plan

import "github.com/weftgpu/weft/internal/core/quant"

// quantizedDesigns lists the kernels of a quantised product: those of Gemm, but with
// matvecs of its own. They too are named for the rows and columns that one step reads.
func quantizedDesigns() []design {
	var f quantizedMatvecFamily
	all := []design{
		{name: "matvec-8x1024", family: f, rows: 1, cols: 8, down: 1, across: 1, lanes: 64},
		{name: "matvec-4x1024", family: f, rows: 1, cols: 4, down: 1, across: 1, lanes: 64},
		{name: "matvec-16x256", family: f, rows: 1, cols: 4, down: 1, across: 4, lanes: 16},
		{name: "matvec-8x512-by4", family: f, rows: 4, cols: 8, down: 1, across: 1, lanes: 32},
		{name: "matvec-16x16", family: f, rows: 1, cols: 16, down: 1, across: 1, lanes: 1},
		{name: "matvec-4x16", family: f, rows: 1, cols: 4, down: 1, across: 1, lanes: 1},
	}
	for _, d := range designs {
		if !d.traits().vector {
			d.family = decodingFamily{d.family}
			all = append(all, d)
		}
	}
	return all
}

// unpackCost is how many operations turn a code into a float.
const unpackCost = 3

// A decodingFamily is one of Gemm's, with the price of decoding its b.
type decodingFamily struct{ family }

func (f decodingFamily) turnCost(d *design, m *machine, p *problem) float64 {
	t, each := f.traits(d), 2.0*unpackCost // a scale is unpacked again for every few steps
	if m.coalesces && t.sharedSums == 0 {
		each += 2 * m.global // neighbouring threads read different bands
	}
	return f.family.turnCost(d, m, p) + each*float64(t.step*d.tileCols())/float64(d.team())
}

// quantizedMatvecFamily is matvecFamily with the loop of quantized/matvec.wgsl, in which a
// thread unpacks a scale once for a whole group of weights. A design of several rows has
// one thread across.
type quantizedMatvecFamily struct{}

func (quantizedMatvecFamily) traits(d *design) traits {
	t := matvecFamily{}.traits(d)
	t.step = quant.GroupLen * d.lanes
	return t
}

func (quantizedMatvecFamily) turnCost(d *design, m *machine, p *problem) float64 {
	const groupWords = 4 // of codes and scales
	loads := float64(quant.GroupLen*d.rows + groupWords*d.cols)
	return quant.GroupLen*(m.arithmetic(d, p)+unpackCost*float64(d.cols)) + m.global*loads*m.scatter(d, true)
}

func (quantizedMatvecFamily) bind(k *kernel, d *design, parts []*contraction) int {
	k.set("WIDE", d.rows*d.cols/4) // so that the lanes add up the sums of every row
	matrix, _ := parts[0].encoding.(*quantizedMatrix)
	vars := matrix.formatVars()
	vars.Set("ROWS", d.rows)
	vars.Set("BANDS", d.cols/quant.PlaneRows)
	vars.Set("LANES", d.lanes)
	vars.Set("WORDS", matrix.Format.CodeBits()/4*2)
	vars.Set("LATE_SCALE", d.rows == 1 && !matrix.Format.HasOffset())
	k.include("quantized/matvec", vars)
	return k.matvec(d, parts)
}
