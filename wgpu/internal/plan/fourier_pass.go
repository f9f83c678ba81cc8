package plan

import (
	"embed"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/unity"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// fourierTemplates are apart from shaders.FS, so that only the programs that have
// transforms carry them.
//
//go:embed fourier/*.wgsl
var fourierTemplates embed.FS

// A fourierPass is one run of fourier/pass.wgsl over some lines, which that file explains.
type fourierPass struct {
	src, dst view
	radices  []int // of its stages
	n, done  int
	inverse  bool
	scale    float64
}

func (p *fourierPass) length() int { return intmath.Product(p.radices) }
func (p *fourierPass) stride() int { return p.n / p.length() }
func (p *fourierPass) inner() int  { return p.src.Dim(2) }

// form names what the source or the sink holds.
func (p *fourierPass) form(v *view) string {
	switch {
	case v.Dim(-1) == 1:
		return "real"
	case v.Dim(1) < p.n:
		return "half"
	default:
		return "whole"
	}
}

// pointsPerThread keeps a thread to one butterfly of the largest even radix.
const pointsPerThread = 8

// workgroup returns how many columns and threads a workgroup has.
func (p *fourierPass) workgroup(caps *Caps) (columns, threads int) {
	const wave, maxThreads = 64, 256
	if len(p.radices) == 1 {
		return wave, wave
	}
	bytes := 2 * p.src.DType.Size()
	columns = max(fourierTileBytes/(p.length()*bytes), 1)
	if p.n*p.inner() > p.length() {
		run := fourierRunBytes / bytes
		columns = max(columns/run, 1) * run
	}
	return columns, min(intmath.RoundUp(intmath.CeilDiv(columns*p.length(), pointsPerThread), wave), maxThreads, caps.MaxInvocations)
}

// fourierPass adds a pass, in as many dispatches as the limit on work asks for.
func (b *builder) fourierPass(p *fourierPass) {
	const workPerPoint = 16 // in each stage
	columns, threads := p.workgroup(&b.caps)
	total := p.src.Dim(0) * p.stride() * p.inner()
	work := int64(columns * p.length() * len(p.radices) * workPerPoint)
	side := min(b.caps.MaxWorkgroups, 1<<7)
	step := columns * int(min(max(b.caps.MaxWork/work, 1), int64(side*side*side)))
	for first := 0; first < total; first += step {
		end := min(first+step, total)
		k := b.fourierKernel(p, columns, threads)
		k.param("first", first)
		k.param("end", end)
		groups := intmath.CeilDiv(end-first, columns)
		k.run(groups, int64(groups)*work)
	}
}

func (b *builder) fourierKernel(p *fourierPass, columns, threads int) *kernel {
	k, dt := b.kernel("fourier", "fourier/pass"), p.src.DType
	k.source.ownTemplates = &fourierTemplates
	size := func(placeholder, name string, value int) {
		if k.set(placeholder, "1u"); value > 1 { // a 1 in the source saves a division
			k.set(placeholder, k.param(name, value))
		}
	}
	size("INNER", "inner", p.inner())
	size("STRIDE", "stride", p.stride())
	size("DONE", "done", p.done)
	k.set("T", b.caps.typeOf(dt))
	k.set("SOURCE", p.form(&p.src))
	k.set("SINK", p.form(&p.dst))
	k.set("LENGTH", p.length())
	k.set("COLUMNS", columns)
	k.set("THREADS", threads)
	k.set("TILE", intmath.RoundUp(columns*p.length(), 16))
	k.set("STAGES", len(p.radices))
	k.set("SCALE", k.constant("scale", dt, ir.Encode(dt, p.scale)))
	k.param("n", p.n)
	sign := 1.0
	if p.inverse {
		sign = -1
	}
	k.floatParam("sign", sign)
	for i, v := range []*view{&p.src, &p.dst} {
		name := [...]string{"source", "sink"}[i]
		k.param(name+"_offset", (v.Offset-k.bind(v, i == 1)/dt.Size())/v.Dim(-1))
		k.param(name+"_points", v.Dim(1))
	}
	k.includeStages(p, columns, threads)
	k.includeButterflies(p.radices)
	return k
}

func (k *kernel) includeStages(p *fourierPass, columns, threads int) {
	before, dt := 1, p.src.DType
	for s, radix := range p.radices {
		vars, span, last := slices.Clone(k.source.vars), p.length()/radix, s == len(p.radices)-1
		vars.Set("S", s)
		vars.Set("LAST", last)
		vars.Set("RADIX", radix)
		vars.Set("BEFORE", before)
		vars.Set("SPAN", span)
		vars.Set("HELD", intmath.CeilDiv(columns*span, threads))
		vars.Set("ACROSS", s == 0 && p.stride()*p.inner() > 1 || last && p.done*p.inner() > 1)
		vars.Set("JOINS", p.done > 1)
		vars.Set("HIGHBITS", listOf(radix, func(q int) string { return strconv.Itoa(1 << bits.Len(uint(q)) >> 1) }))
		if before *= radix; s > 0 {
			vars.Set("UNIT", floatLiteral(math.Pi/2/float64(before)))
		} else if p.done > 1 {
			vars.Set("UNIT", k.constant("unit", dt, ir.Encode(dt, math.Pi/2/float64(p.done*p.length()))))
		}
		k.include("fourier/stage", vars)
	}
}

func (k *kernel) includeButterflies(radices []int) {
	// The linker drops the even ones that go unused.
	for _, radix := range slices.Compact(slices.Sorted(slices.Values(append([]int{2, 4, 8}, radices...)))) {
		var vars wgsl.Vars
		vars.Set("T", k.caps.typeOf(k.in[0].DType))
		vars.Set("RADIX", radix)
		if radix%2 == 1 {
			vars.Set("COSINES", listOf(radix, func(m int) string { return floatLiteral(real(unity.Root(m, radix, true))) }))
			vars.Set("SINES", listOf(radix, func(m int) string { return floatLiteral(imag(unity.Root(m, radix, true))) }))
		}
		k.include("fourier/butterfly", vars)
	}
}

func listOf(n int, entry func(i int) string) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = entry(i)
	}
	return list
}

func floatLiteral(x float64) string { return strconv.FormatFloat(x, 'e', -1, 64) }
