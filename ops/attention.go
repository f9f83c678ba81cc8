package ops

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// AttentionOptions say which keys each query sees. They may be combined.
type AttentionOptions struct {
	// Scale multiplies the scores. It is 1/√D if nil.
	Scale *float64

	// Causal hides from each query the keys after its own. The last query is
	// that of the last valid key, as when the earlier keys come from a cache.
	Causal bool

	// Mask broadcasts to [..., H, Lq, Lk]. If it is bool, false hides a key;
	// if it is a float, it is added to the scores, and -Inf hides a key.
	Mask *tensor.Tensor

	// KeyLength says how many of the keys are valid, in a cache or a padded
	// batch. It holds one integer in [0, Lk], or one for each entry of the axes
	// before H. The keys past it are hidden, and cost no time.
	KeyLength *tensor.Tensor
}

// Attention returns softmax(q·kᵀ·Scale + Mask)·v for queries [..., H, Lq, D],
// keys [..., Hkv, Lk, D] and values [..., Hkv, Lk, Dv], in memory that is linear
// in the lengths. Each of the Hkv heads serves H/Hkv consecutive query heads.
// Leading axes broadcast, and may be left out along with the heads.
//
// The result has q's dtype. Keys and values may have others, as in [Scope.Gemm]:
// an f16 or bf16 cache is read in place. A hidden key and its value do not reach
// the result, even if they are NaN or infinite. A query that sees no key gives zeros.
func (s *Scope) Attention(q, k, v *tensor.Tensor, opts AttentionOptions) *tensor.Tensor {
	operands := append([]*tensor.Tensor{q, k, v}, nonNil(opts.Mask, opts.KeyLength)...)
	return s.op("Attention", operands...).result(func() *tensor.Tensor {
		a, err := newAttention(q, k, v, &opts)
		if err != nil {
			return fail(err)
		}
		shape := a.shape(q.Dim(-2), v.Dim(-1))
		if k.Dim(-2) == 0 || slices.Contains(shape, 0) {
			return s.Zeros(q.DType(), shape...)
		}
		out := s.empty(ir.Wide(q.DType()), shape...)
		return s.asDType(resultOrError(out, s.attend(out, q, k, v, &a, &opts)), q.DType())
	})
}

// An attention is the shape of a checked call.
type attention struct {
	heads   []int // the axes before Lq, of which the last counts query heads
	sharing int   // query heads to each head of keys
	scale   float64
}

func newAttention(q, k, v *tensor.Tensor, opts *AttentionOptions) (a attention, err error) {
	if err := cmp.Or(checkMixable(ir.Floats, q, k), checkMixable(ir.Floats, q, v)); err != nil {
		return a, err
	}
	mismatch := func() error {
		return shapeError("needs q [... H Lq D], k [... Hkv Lk D] and v [... Hkv Lk Dv], not %v, %v and %v", q.Shape(), k.Shape(), v.Shape())
	}
	if min(q.Rank(), k.Rank(), v.Rank()) < 2 || q.Dim(-1) != k.Dim(-1) || q.Dim(-1) == 0 || k.Dim(-2) != v.Dim(-2) {
		return a, mismatch()
	}
	keyHeads, err := layout.Broadcast(leadingShape(k, 2), leadingShape(v, 2))
	if err != nil {
		return a, mismatch()
	}
	a.sharing = 1
	if last := keyHeads.Rank - 1; last >= 0 {
		if h, hkv := q.Dim(-3), keyHeads.Dims[last]; hkv > 1 && h > hkv && h%hkv == 0 {
			a.sharing, keyHeads.Dims[last] = h/hkv, h
		}
	}
	heads, err := layout.Broadcast(leadingShape(q, 2), keyHeads.Shape())
	if err != nil {
		return a, mismatch()
	}
	a.heads, a.scale = heads.Shape(), 1/math.Sqrt(float64(q.Dim(-1)))
	if opts.Scale != nil {
		a.scale = *opts.Scale
	}
	if math.IsNaN(a.scale) {
		return a, argumentError("Scale is NaN")
	}
	if mask := opts.Mask; mask != nil && mask.DType() != dtype.Bool && checkMixable(ir.Floats, q, mask) != nil {
		return a, dtypeError("the mask must be bool or a float that mixes with %v, not %v", q.DType(), mask.DType())
	}
	return a, checkBroadcasts("the mask", opts.Mask, "the scores", a.shape(q.Dim(-2), k.Dim(-2)))
}

func (a *attention) shape(trailing ...int) []int { return slices.Concat(a.heads, trailing) }

// perQuery broadcasts t to the query heads and some trailing axes, and sets
// the heads that share keys on an axis of their own.
func (a *attention) perQuery(t *tensor.Tensor, trailing ...int) *tensor.Tensor {
	t = t.BroadcastTo(a.shape(trailing...)...)
	if a.sharing == 1 {
		return t
	}
	axis := len(a.heads) - 1
	return splitAxis(t, axis, a.heads[axis]/a.sharing)
}

// perKey broadcasts keys or values to the leading axes of queries from perQuery.
func (a *attention) perKey(t, queries *tensor.Tensor) *tensor.Tensor {
	if a.sharing > 1 {
		t = t.Unsqueeze(-3)
	}
	return broadcastBatch(t, leadingShape(queries, 2), 2)
}

func (s *Scope) attend(dst, q, k, v *tensor.Tensor, a *attention, opts *AttentionOptions) error {
	queries, keys := q.Dim(-2), k.Dim(-2)
	q = a.perQuery(s.widened(q), queries, q.Dim(-1))
	if err := firstFailure(dst, q); err != nil {
		return err
	}
	k, v = a.perKey(k, q), a.perKey(v, q)
	dst = a.perQuery(dst, queries, dst.Dim(-1))
	mask := opts.Mask
	if mask != nil {
		if mask.DType() != dtype.Bool {
			mask = s.widened(mask)
		}
		mask = a.perQuery(mask, queries, keys)
	}
	limit, check := s.keyLimit(queries, keys, opts)
	if limit != nil {
		limit = a.perQuery(limit, queries)
	}
	kind := ir.Attention{Scale: a.scale, Mask: mask != nil, Limit: limit != nil}
	in := nonNil(q, k, v, mask, limit)
	err := s.core().Submit(check.on(engine.Call{Kind: kind, In: cores(in...), Out: cores(dst)}))
	if !errors.Is(err, backend.ErrDecompose) {
		return err
	}
	// The steps' own gradients would save every score, so they get the fused kernel's rule.
	steps := newAttentionOperands(kind, dst, mapSlice(in, s.detached))
	steps.check = check
	if err := s.attendInSteps(steps); err != nil {
		return err
	}
	return s.attach(operation{inputs: in, outputs: []*tensor.Tensor{dst}, saved: in, rule: func(b *backward) { b.attention(kind) }})
}

// keyLimit returns the first key that each query may not see, if there is one,
// and the check of the key length.
func (s *Scope) keyLimit(queries, keys int, opts *AttentionOptions) (limit *tensor.Tensor, check rangeCheck) {
	length := opts.KeyLength
	if length == nil && !opts.Causal {
		return nil, check
	}
	var f formula
	var end term
	if length == nil {
		end = f.constant(dtype.I32, float64(keys))
	} else {
		length = s.integers("the key length", length)
		if err := firstFailure(length); err != nil {
			return fail(err), check
		}
		bounds := engine.Bounds{Most: keys, Format: "a key length of %.0f is out of range for %d keys", Size: keys}
		check = s.checkRange(length, bounds, func(n term) term { return isNegativeOrAtLeast(n, keys+1) })
		if length.Len() == 1 {
			length = length.Squeeze()
		} else {
			length = length.Unsqueeze(-2, -1)
		}
		end = f.load(length).cast(dtype.I32)
	}
	if opts.Causal {
		behind := layout.Dense(queries)
		behind.Offset = 1 - queries
		end = end.add(f.load(s.iota(dtype.I32, behind)))
	}
	return s.evaluate(end), check
}
