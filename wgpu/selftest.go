package wgpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/wgpu/internal/knownanswer"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// errSelfTest is the cause of failure of a family of kernels that is set aside.
var errSelfTest = errors.New("failed its self-test")

// A selfTest is the known-answer test of one family of kernels, in one dialect.
// GPU drivers miscompile now and then, and no test suite can meet them all.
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
}

// of returns the test of a choice's family, or nil if there is none.
func (s *selfTests) of(kind ir.Kind, c choice) *selfTest {
	if s.byFamily == nil || c.algorithm == "" {
		return nil
	}
	key := familyKey{kind.Name(), familyOf(c.algorithm), c.dialect}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byFamily[key] == nil {
		s.byFamily[key] = &selfTest{running: newMutex()}
	}
	return s.byFamily[key]
}

// selfTestOnce runs a family's test on one of its members, unless there is a verdict
// already. An ended context or a lack of memory is no verdict.
func (d *device) selfTestOnce(ctx context.Context, t *selfTest, kind ir.Kind, c choice) error {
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
	err := d.runSelfTest(ctx, kind, c)
	if err == nil || isCompilerFault(err) {
		t.verdict.Store(&err)
	}
	return err
}

// runSelfTest tries an algorithm on each problem that its family suits.
func (d *device) runSelfTest(ctx context.Context, kind ir.Kind, c choice) error {
	caps := c.dialect.restrict(d.caps)
	for _, problem := range problemsFor(kind, familyOf(c.algorithm), caps) {
		problem.Op.Algorithm = c.algorithm
		p, err := plan.Lower(&problem.Op, caps)
		if err != nil { // this member of the family cannot run it
			continue
		}
		results, err := d.solve(ctx, problem, p)
		if err != nil {
			return err
		}
		if err := problem.Check(results); err != nil {
			return fmt.Errorf("%s %w: %w", c.describe(kind), errSelfTest, err)
		}
	}
	return nil
}

// problemsFor returns the problems for which the planner would consider a family,
// or all of the kind's if there are none.
func problemsFor(kind ir.Kind, family string, caps plan.Caps) []*knownanswer.Problem {
	all := knownanswer.Problems(kind)
	suited := slices.DeleteFunc(slices.Clone(all), func(p *knownanswer.Problem) bool {
		return !slices.ContainsFunc(plan.Names(&p.Op, caps), func(name string) bool { return familyOf(name) == family })
	})
	if len(suited) == 0 {
		return all
	}
	return suited
}

// solve runs the plan of a problem, and returns its outputs.
func (d *device) solve(ctx context.Context, problem *knownanswer.Problem, p *plan.Plan) ([][]float32, error) {
	k, err := d.buildUnlisted(ctx, p)
	if err != nil {
		return nil, err
	}
	command := backend.Command{Kernel: k}
	defer func() { d.dispose(command) }()

	operands := problem.Operands()
	for _, values := range operands {
		if err := d.addBuffer(ctx, &command, 4*len(values), element.Bytes(values)); err != nil {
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
		regions = append(regions, backend.Region{Buffer: command.Buffers[i], Dst: element.Bytes(operands[i])})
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
