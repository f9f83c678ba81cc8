package plan

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
)

// An attentionTiling is a kernel, and the share of one of its workgroups.
type attentionTiling struct {
	name    string // kept for good: tuning caches store it
	queries int    // of a workgroup
	keys    int    // in one turn of its main loop
	threads int

	// cost prices one query and one key, against the best tiling on a full GPU.
	cost float64

	// lean gives up a decoding kernel's unrolled loads and half of its workgroup
	// memory, so that FXC compiles it quickly.
	lean bool

	// wholeKeys has each thread of a decoding kernel multiply keys of its own, which
	// suits adapters that do not care how far apart their neighbours' loads are.
	wholeKeys bool
}

// attentionTilings are named for their queries and keys.
var attentionTilings = []attentionTiling{
	{name: "tiled-64x64", queries: 64, keys: 64, threads: 128, cost: 1},
	{name: "tiled-32x64", queries: 32, keys: 64, threads: 64, cost: 1.15},
	{name: "tiled-32x32", queries: 32, keys: 32, threads: 64, cost: 1.4},
	{name: "decode-1x64", queries: 1, keys: 64, threads: 128, cost: 8},
	{name: "decode-1x32", queries: 1, keys: 32, threads: 64, cost: 8.5},
	{name: "decode-1x16", queries: 1, keys: 16, threads: 32, cost: 12, lean: true},
	{name: "decode-1x128", queries: 1, keys: 128, threads: 32, cost: 6, lean: true, wholeKeys: true},
}

// decodes reports whether the kernel is the one for a single query.
func (t *attentionTiling) decodes() bool { return t.queries == 1 }

// staging returns how a tiled kernel multiplies. Keys, and then the columns of
// the values, run down its left tile, and the queries across its right one.
func (t *attentionTiling) staging() staging {
	return staging{down: 8, across: t.queries / 4, high: t.keys / 32, wide: 1, stage: 32, unroll: 8, buffers: 1}
}

// columns returns how many columns of an output of some width a workgroup takes.
// More than 128 would not leave its sums in registers.
func (t *attentionTiling) columns(width int) int {
	slab := t.keys
	if t.decodes() {
		slab = 32
	}
	return min(intmath.RoundUp(width, slab), 128)
}

// sides returns how many copies of its exchange a decoding kernel has.
func (t *attentionTiling) sides() int {
	if t.lean {
		return 1
	}
	return 2
}

// memory returns the bytes of workgroup memory that the kernel declares.
func (t *attentionTiling) memory() int {
	const vector = 16
	exchange := t.threads * vector
	if t.decodes() {
		return t.sides() * exchange
	}
	limits := t.queries + 2*vector
	return 4*t.staging().sums() + exchange + limits
}

// work returns how many multiply-adds of a good GEMM take as long as one of the kernel's.
func (t *attentionTiling) work() int64 { return int64(2 * t.cost) }

// loop returns how many loop iterations a thread needs for some keys.
func (t *attentionTiling) loop(keys, depth, width int) int {
	turns, stages := intmath.CeilDiv(keys, t.keys), intmath.CeilDiv(depth, 32)
	switch {
	case t.wholeKeys:
		return turns * (intmath.CeilDiv(depth, 4) + 10)
	case t.decodes():
		return turns * (stages + 2)
	}
	const loopsPerStage = 10
	stages += t.columns(width) / 32
	return turns*stages*loopsPerStage + keys // the keys come again if a value is not finite
}

// An attentionAlgorithm is a tiling, run on some slices of the keys side by side.
type attentionAlgorithm struct {
	attentionTiling
	slices int
}

func (a attentionAlgorithm) String() string { return splitName(a.name, a.slices) }

// choose returns the named algorithm, or else the best guess. A named one runs on
// any shape: where slices cannot pay, it runs with fewer.
func (t *attention) choose(text string, caps *Caps) (attentionAlgorithm, error) {
	if text == "" {
		if ranked := t.rank(caps); len(ranked) > 0 {
			return ranked[0], nil
		}
		return attentionAlgorithm{}, backend.ErrDecompose
	}
	name, count := cutSplit(text)
	i := slices.IndexFunc(attentionTilings, func(a attentionTiling) bool { return a.name == name })
	if i < 0 {
		return attentionAlgorithm{}, unknownAlgorithm(text)
	}
	tiling := attentionTilings[i]
	if need := caps.lacks(tiling.threads, tiling.memory()); need != "" {
		return attentionAlgorithm{}, unfitAlgorithm(text, need)
	}
	return attentionAlgorithm{tiling, min(count, t.mostSlices())}, nil
}

// mostSlices returns how many slices of the keys could pay for the pass that joins them.
func (t *attention) mostSlices() int {
	const minKeys = 64
	if t.out.Rank == layout.MaxRank {
		return 1
	}
	return max(min(t.k.Dim(-2)/minKeys, maxWorkspace/(4*t.out.Len()), maxSlices), 1)
}

// rank returns the algorithms worth trying, best guess first: each tiling that
// suits the queries, whole and with its most promising number of slices.
func (t *attention) rank(caps *Caps) []attentionAlgorithm {
	const maxDecoded = 16 // each query reads the whole cache again
	m, queries := caps.machine(), t.q.Dim(-2)
	cheaper := func(a, b attentionAlgorithm) int { return cmp.Compare(t.cost(&m, a), t.cost(&m, b)) }
	var ranked []attentionAlgorithm
	for _, tiling := range attentionTilings {
		memory := tiling.memory()
		if caps.lacks(tiling.threads, memory) != "" || caps.compilesSlowly(0, memory) || tiling.decodes() && queries > maxDecoded {
			continue
		}
		ranked = append(ranked, attentionAlgorithm{tiling, 1})
		var sliced []attentionAlgorithm
		for n := 2; n <= t.mostSlices(); n *= 2 {
			sliced = append(sliced, attentionAlgorithm{tiling, n})
		}
		if len(sliced) > 0 {
			ranked = append(ranked, slices.MinFunc(sliced, cheaper))
		}
	}
	slices.SortStableFunc(ranked, cheaper)
	return ranked
}

// cost estimates how long an algorithm takes, as machine.cost does for a product.
func (t *attention) cost(m *machine, a attentionAlgorithm) float64 {
	depth, columns := intmath.RoundUp(t.q.Dim(-1), 32), a.columns(t.v.Dim(-1))
	keys := intmath.RoundUp(intmath.CeilDiv(t.k.Dim(-2), a.slices), a.keys)
	each := a.cost * float64(keys) * float64(a.queries*(depth+columns)) / float64(a.threads)
	if a.wholeKeys && m.coalesces {
		each *= 4 // as machine.scatter prices it
	}
	cost := (each + 20*m.barrier) * m.threads(t.groups(&a.attentionTiling)*a.slices, a.threads)
	if a.slices > 1 {
		cost += m.secondPass(a.slices * t.out.Len())
	}
	return cost
}
