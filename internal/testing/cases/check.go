package cases

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A check is one run of one case.
type check struct {
	ctx context.Context
	dev *tensor.Device
	s   *ops.Scope
	rng *rand.Rand

	buffers []*buffer
	err     error // the first failure

	// dtypes holds the types that the case computes in, which may excuse a
	// refusal. A case sets everywhere if no device may refuse it.
	dtypes     []dtype.DType
	everywhere bool

	// detail says which part of a long case is running.
	detail string
}

func run(ctx context.Context, dev *tensor.Device, seed string, body func(*check)) error {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(seed)) // a hash never fails
	c := &check{ctx: ctx, dev: dev, s: ops.NewScope(ctx, dev), rng: rand.New(rand.NewPCG(hash.Sum64(), 0))}
	defer c.s.Close()
	body(c)
	c.detail = ""
	c.verifyBuffers()
	if errors.Is(c.err, tensor.ErrUnsupported) && !c.everywhere && slices.ContainsFunc(c.dtypes, c.lacks) {
		return fmt.Errorf("%w: %w", ErrSkipped, c.err)
	}
	return c.err
}

func (c *check) lacks(dt dtype.DType) bool {
	info := c.dev.Info()
	return (dt == dtype.F64 || dt == dtype.I64) && info.API != "cpu" && !slices.Contains(info.Features, dt.String())
}

// ok records the case's first failure, with the line that found it and the
// operands so far. It reports whether all is still well.
func (c *check) ok(err error) bool {
	if err != nil && c.err == nil {
		where := []string{caller()}
		if c.detail != "" {
			where = append(where, c.detail)
		}
		for _, b := range c.buffers[max(len(c.buffers)-6, 0):] {
			where = append(where, b.description)
		}
		c.err = fmt.Errorf("%w (%s)", err, strings.Join(where, "; "))
	}
	return c.err == nil
}

// caller returns the nearest line outside this file.
func caller() string {
	for skip := 0; ; skip++ {
		if _, file, line, ok := runtime.Caller(skip); !ok || path.Base(file) != "check.go" {
			return fmt.Sprintf("%s:%d", path.Base(file), line)
		}
	}
}

// An expectation is a reference result that waits for the device's.
type expectation struct {
	c    *check
	want *reference.Array
}

// want poisons the pool for a result. Go makes calls from left to right, so in
// c.want(…).from(op) the op runs afterwards, and is handed a poisoned buffer.
func (c *check) want(a *reference.Array) expectation {
	c.dtypes = append(c.dtypes, a.DType)
	// An op may take temporaries of the result's size before it takes the result.
	const temporaries = 2
	spoiled := c.s.Child()
	defer spoiled.Close()
	bad := poisoned(a.DType, a.Shape...)
	for range temporaries + 1 {
		c.ok(upload(spoiled, bad).Err())
	}
	return expectation{c, a}
}

func (e expectation) from(t *tensor.Tensor) {
	if got := e.c.read(t); got != nil {
		e.c.ok(reference.Compare(got, e.want))
	}
}

// matchAll is from, for an op that has several results.
func (c *check) matchAll(wants []expectation, results []*tensor.Tensor) {
	c.require(len(results) == len(wants), "got %d results, want %d", len(results), len(wants))
	for i := range min(len(results), len(wants)) {
		wants[i].from(results[i])
	}
}

// read returns nil once the case has failed.
func (c *check) read(t *tensor.Tensor) *reference.Array {
	if c.err != nil {
		return nil
	}
	got, err := download(c.ctx, t)
	c.ok(err)
	return got
}

// refuses checks that reading t fails with the given cause.
func (c *check) refuses(t *tensor.Tensor, cause error) {
	if _, err := download(c.ctx, t); err == nil {
		c.ok(fmt.Errorf("got a result, want the error %q", cause.Error()))
	} else if !errors.Is(err, cause) {
		c.ok(fmt.Errorf("want the error %q, got: %w", cause.Error(), err))
	}
}

// require fails the case unless a condition holds.
func (c *check) require(holds bool, format string, args ...any) {
	if !holds {
		c.ok(fmt.Errorf(format, args...))
	}
}

// verifyBuffers checks that each operand's whole buffer holds what it should.
func (c *check) verifyBuffers() {
	for _, b := range c.buffers {
		c.verify(b)
	}
}

func (c *check) verify(b *buffer) {
	if got := c.read(b.flat); got != nil {
		if err := reference.Compare(got, b.want); err != nil {
			c.ok(fmt.Errorf("in the guarded buffer of %s: %w", b.description, err))
		}
	}
}
