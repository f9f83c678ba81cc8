package engine

import (
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// maxKernels holds every distinct op of a large model. A kernel is small: the
// pipelines behind it are its backend's to cache.
const maxKernels = 2048

// A kernel is a backend's kernel with a count of its users, the cache among them.
type kernel struct {
	backend.Kernel
	scratch []int
	form    string // see backend.Packer
	refs    int
}

type kernelCache struct {
	*simplelru.LRU[opKey, *kernel]
	evicted []*kernel // whose reference from the cache is still to be dropped
}

func (c *kernelCache) init() {
	evict := func(_ opKey, k *kernel) { c.evicted = append(c.evicted, k) }
	c.LRU, _ = simplelru.NewLRU(maxKernels, evict) // fails only for a size below 1
}

// kernel returns the kernel for a step, to be handed to releaseKernels.
func (d *Device) kernel(ctx context.Context, s *step) (*kernel, error) {
	s.launch.key = s.appendKey(s.launch.key[:0])
	borrowed := unsafe.String(&s.launch.key[0], len(s.launch.key)) // Get does not keep it
	d.mu.Lock()
	k, ok := d.kernels.Get(opKey{s.kind, s.algorithm, borrowed})
	if ok {
		k.refs++
	}
	d.mu.Unlock()
	if ok {
		return k, nil
	}

	key := s.key()
	prepared, err := d.backend.Prepare(ctx, d.tunedOp(s))
	if err != nil {
		return nil, err
	}
	k = &kernel{Kernel: prepared, scratch: prepared.Scratch(), refs: 2}
	if packer, ok := prepared.(backend.Packer); ok {
		k.form = packer.PackedForm()
	}
	d.changeKernels(func() {
		d.kernels.Remove(key) // another goroutine may have prepared it too
		d.kernels.Add(key, k)
	})
	return k, nil
}

// changeKernels edits the cache, and releases what that evicts.
func (d *Device) changeKernels(edit func()) {
	d.mu.Lock()
	edit()
	evicted := d.kernels.evicted
	d.kernels.evicted = nil
	d.mu.Unlock()
	d.releaseKernels(evicted...)
}

// releaseKernels drops a reference to each kernel that is not nil.
func (d *Device) releaseKernels(kernels ...*kernel) {
	for _, k := range kernels {
		if k == nil {
			continue
		}
		d.mu.Lock()
		k.refs--
		unused := k.refs == 0
		d.mu.Unlock()
		if unused {
			k.Release()
		}
	}
}

// probe returns the error, if any, of preparing the kernel for a step.
func (d *Device) probe(ctx context.Context, s *step) error {
	k, err := d.kernel(ctx, s)
	d.releaseKernels(k)
	return err
}

// tunedOp returns a step's op. If the step names no algorithm, the op names the
// stored winner, provided that the backend still offers it.
func (d *Device) tunedOp(s *step) *ir.Op {
	op := s.op()
	if op.Algorithm == "" {
		if winner := d.tuning.Winner(op); winner != "" && indexOf(d.backend.Algorithms(op), winner) >= 0 {
			op.Algorithm = winner
		}
	}
	return op
}

func indexOf(algorithms []backend.Algorithm, name string) int {
	return slices.IndexFunc(algorithms, func(a backend.Algorithm) bool { return a.Name == name })
}

// Algorithms lists the ways to run a call: a stored winner first, then in the
// backend's order of promise.
func (d *Device) Algorithms(c Call) ([]backend.Algorithm, error) {
	s, err := d.enterWith(c)
	if err != nil {
		return nil, err
	}
	defer d.leave()
	op := s.op()
	algorithms := slices.Clone(d.backend.Algorithms(op))
	if len(algorithms) == 0 { // no choice, or no way at all
		if err := d.probe(context.Background(), s); err != nil && !errors.Is(err, backend.ErrDecompose) {
			return nil, err
		}
	}
	if i := indexOf(algorithms, d.tuning.Winner(op)); i > 0 {
		winner := algorithms[i]
		algorithms = slices.Insert(slices.Delete(algorithms, i, i+1), 0, winner)
	}
	return algorithms, nil
}

// Prefer makes an algorithm the choice for all calls like c, now and in later
// processes.
func (d *Device) Prefer(c Call, algorithm string) error {
	s, err := d.enterWith(c)
	if err != nil {
		return err
	}
	defer d.leave()
	d.tuning.Record(s.op(), algorithm)
	d.changeKernels(func() {
		for _, key := range d.kernels.Keys() {
			if key.kind.Name() == s.kind.Name() && key.algorithm == "" {
				d.kernels.Remove(key)
			}
		}
	})
	return nil
}

func (d *Device) enterWith(c Call) (*step, error) {
	c.Algorithm = ""
	s := new(step)
	if err := s.bind(&c); err != nil {
		return nil, err
	}
	return s, d.enter(context.Background())
}
