package plan

import (
	"fmt"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// fourier plans an ir.Fourier. A real signal goes through the same passes as a complex
// one: only the first and the last know of it. That saves the pass that would untangle a
// transform of half the length.
func (b *builder) fourier(kind ir.Fourier) {
	x, out := b.in[0], b.out[0]
	if b.needArithmetic(x.DType); b.err != nil {
		return
	}
	if x.Offset%x.Dim(-1) != 0 { // a complex number is loaded as one vector
		aligned := b.scratch(x.DType, x.Shape()...)
		b.copyTo(aligned, x)
		x = aligned
	}
	if b.fourierInParts(kind, out, x) {
		return
	}
	if x.Dim(2) > 1 { // interleaved lines may each fit a binding once they are apart
		xRows, xLines := b.scratchOfRows(x)
		outRows, outLines := b.scratchOfRows(out)
		if b.copyTo(xLines, x); b.fourierInParts(kind, outRows, xRows) {
			b.copyTo(out, outLines)
			return
		}
	}
	n := max(x.Dim(1), out.Dim(1))
	b.fail(fmt.Errorf("a transform of %d points is %w: they take %d bytes, and a binding shows at most %d",
		n, backend.ErrUnsupported, 2*n*x.DType.Size(), b.caps.MaxBinding))
}

// scratchOfRows returns scratch for the lines of v [A, N, B, C] as rows [A·B, N, 1, C], and a
// view of that in v's shape.
func (b *builder) scratchOfRows(v view) (rows, lines view) {
	rows = b.scratch(v.DType, v.Dim(0)*v.Dim(2), v.Dim(1), 1, v.Dim(3))
	apart := layout.Dense(v.Dim(0), v.Dim(2), v.Dim(1), v.Dim(3))
	l, _ := apart.Transpose(1, 2)
	return rows, rows.with(l)
}

// fourierInParts transforms as many entries of the first axis at a time as fit a binding. It
// reports whether any do.
func (b *builder) fourierInParts(kind ir.Fourier, out, x view) bool {
	n := max(x.Dim(1), out.Dim(1))
	passes := b.fourierPasses(n, x.Dim(2), 2*x.DType.Size())
	between := func(part box) layout.Layout { return layout.Dense(part.size[0], n, x.Dim(2), 2) }
	parts := b.split(space{dims: x.Shape()[:1], demand: func(part box) demand {
		d := demand{views: []view{part.of(x), part.of(out)}}
		if len(passes) > 1 {
			d.views = append(d.views, x.with(between(part)))
		}
		return d
	}})
	for _, part := range parts {
		inUse, l := b.inUse, between(part)
		var spares []view
		for range min(len(passes)-1, 2) {
			spares = append(spares, b.scratch(x.DType, l.Shape()...))
		}
		src, done := part.of(x), 1
		for i, radices := range passes {
			p := fourierPass{src: src, dst: part.of(out), radices: radices, n: n, done: done, inverse: kind.Inverse, scale: kind.Scale}
			if i < len(passes)-1 {
				p.dst, p.scale = spares[i%2], 1
			}
			b.fourierPass(&p)
			src, done = p.dst, done*p.length()
		}
		b.reuseScratch(inUse)
	}
	return parts != nil
}

// The sizes of a pass's tile.
const (
	// The tile is this small where that takes no more passes, so that several workgroups
	// share a core. Else it may grow to the second size.
	fourierTileBytes    = 16 << 10
	maxFourierTileBytes = 32 << 10

	// Columns whose points are apart are taken side by side, this many bytes of them at least.
	fourierRunBytes = 64
)

// fourierPasses returns the radices of the stages of each pass, for numbers of some bytes. On a
// GPU the passes are as few as the tile allows, since each goes through all of memory.
func (b *builder) fourierPasses(n, inner, bytes int) (passes [][]int) {
	if b.caps.software() || b.caps.FXC { // one is slow at barriers, the other at compiling a tile
		for radix := range slices.Chunk(stageRadices(n), 1) {
			passes = append(passes, radix)
		}
		return passes
	}
	tile := min(b.caps.MaxSharedMemory, maxFourierTileBytes) &^ 255
	if inner == 1 && n*bytes <= tile {
		return [][]int{stageRadices(n)}
	}
	primes := primeFactors(n)
	for count := 1; ; count++ {
		lengths := ones(count)
		for _, prime := range slices.Backward(primes) {
			lengths[slices.Index(lengths, slices.Min(lengths))] *= prime
		}
		if slices.Max(lengths)*fourierRunBytes <= tile || count >= len(primes) {
			for _, length := range lengths {
				passes = append(passes, stageRadices(length))
			}
			return passes
		}
	}
}

func primeFactors(n int) (primes []int) {
	for f := 2; n > 1; f++ {
		for ; n%f == 0; n /= f {
			primes = append(primes, f)
		}
	}
	return primes
}

// stageRadices returns factors of n that are odd, or the fewest and most even of 8, 4 and 2.
func stageRadices(n int) []int {
	var radices []int
	for even := n & -n; even > 1; even = n & -n {
		radix := min(even, 8)
		if even == 16 {
			radix = 4
		}
		radices, n = append(radices, radix), n/radix
	}
	return append(radices, primeFactors(n)...)
}
