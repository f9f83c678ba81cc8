package wgpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/wgpu/internal/knownanswer"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// errSelfTest is the cause of failure of a family of kernels that is set aside.
var errSelfTest = errors.New("failed its self-test")

// A selfTest is the known-answer test of one family of kernels, in one dialect and
// for one choice of dtypes. GPU drivers miscompile now and then, and no test suite
// can meet them all.
type selfTest struct {
	running mutex
	verdict atomic.Pointer[error] // nil until the test has run to its end
}

// failure returns an error if the test has failed. A nil test never does.
func (t *selfTest) failure() error {
	if t == nil || t.verdict.Load() == nil {
		return nil
	}
	return *t.verdict.Load()
}

type selfTests struct {
	mu       sync.Mutex
	byFamily map[familyKey]*selfTest // nil if kernels are taken on trust
}

type familyKey struct {
	kind, family string
	dialect      dialect
	types        knownanswer.Types
	weights      string // each block format has its own code
}

// of returns the test that stands for a choice on an op, or nil if there is none.
func (s *selfTests) of(op *ir.Op, c choice) *selfTest {
	if s.byFamily == nil || c.algorithm == "" {
		return nil
	}
	key := familyKey{op.Kind.Name(), familyOf(c.algorithm), c.dialect, knownanswer.TypesOf(op), op.Kind.Traits().Weights}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byFamily[key] == nil {
		s.byFamily[key] = &selfTest{running: newMutex()}
	}
	return s.byFamily[key]
}

// selfTestOnce runs a family's test on one of its members, unless there is a verdict
// already. An ended context or a lack of memory is no verdict, and nor is a member
// that can run none of the problems.
func (d *device) selfTestOnce(ctx context.Context, t *selfTest, op *ir.Op, c choice) error {
	if t == nil {
		return nil
	}
	if err := t.running.lockContext(ctx); err != nil {
		return err
	}
	defer t.running.unlock()
	if verdict := t.verdict.Load(); verdict != nil {
		return *verdict
	}
	solved, err := d.runSelfTest(ctx, op, c)
	if err == nil && solved > 0 || isCompilerFault(err) {
		t.verdict.Store(&err)
	}
	return err
}

// runSelfTest tries a choice on each problem like op that its family suits.
func (d *device) runSelfTest(ctx context.Context, op *ir.Op, c choice) (solved int, _ error) {
	caps, types := c.dialect.restrict(d.caps), knownanswer.TypesOf(op)
	for _, problem := range suitedTo(familyOf(c.algorithm), knownanswer.Problems(op.Kind, types), caps) {
		problem.Op.Algorithm = c.algorithm
		p, err := plan.Lower(&problem.Op, caps)
		if err != nil { // this member of the family cannot run it
			continue
		}
		results, err := d.solve(ctx, problem, p)
		if err != nil {
			return solved, err
		}
		if err := problem.Check(results); err != nil {
			return solved, fmt.Errorf("%s %w on %v: %w", c.describe(op.Kind), errSelfTest, types, err)
		}
		solved++
	}
	return solved, nil
}

// suitedTo returns the problems for which the planner would consider a family,
// or all of them if there are none.
func suitedTo(family string, all []*knownanswer.Problem, caps plan.Caps) []*knownanswer.Problem {
	suited := slices.DeleteFunc(slices.Clone(all), func(p *knownanswer.Problem) bool {
		return !slices.ContainsFunc(plan.Names(&p.Op, caps), func(name string) bool { return familyOf(name) == family })
	})
	if len(suited) == 0 {
		return all
	}
	return suited
}

// solve runs the plan of a problem, and returns its outputs.
func (d *device) solve(ctx context.Context, problem *knownanswer.Problem, p *plan.Plan) ([][]byte, error) {
	k, err := d.buildUnlisted(ctx, p)
	if err != nil {
		return nil, err
	}
	command := backend.Command{Kernel: k}
	defer func() { d.dispose(command) }()

	operands := problem.Buffers()
	for _, data := range operands {
		if err := d.addBuffer(ctx, &command, len(data), data); err != nil {
			return nil, err
		}
	}
	for _, size := range p.Scratch {
		if err := d.addBuffer(ctx, &command, size, nil); err != nil {
			return nil, err
		}
	}
	if err := d.Launch(ctx, []backend.Command{command}); err != nil {
		return nil, err
	}
	inputs := len(problem.Op.In)
	var regions []backend.Region
	for i := inputs; i < len(operands); i++ {
		regions = append(regions, backend.Region{Buffer: command.Buffers[i], Dst: operands[i]})
	}
	return operands[inputs:], d.ReadRegions(ctx, regions)
}

// addBuffer gives a command one more buffer, which starts with some contents.
func (d *device) addBuffer(ctx context.Context, c *backend.Command, size int, contents []byte) error {
	b, err := d.alloc(ctx, intmath.RoundUp(size, 16))
	if err != nil {
		return err
	}
	c.Buffers = append(c.Buffers, b)
	return d.write(ctx, b, 0, contents)
}

// dispose frees the kernel and the buffers of one of the backend's own commands.
func (d *device) dispose(c backend.Command) {
	d.cleanUp(func() {
		for _, b := range c.Buffers {
			d.free(b)
		}
		c.Kernel.(*kernel).release()
	})
}
