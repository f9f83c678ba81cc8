package wgpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// A dialect is how much of an adapter's abilities a shader may use. Compilers
// have most of their faults in the newest features and around barriers.
type dialect uint8

const (
	fullDialect dialect = iota
	coreDialect         // no subgroups, f16 or packed dot products
	soloDialect         // the same, and threads work alone where they can
)

// restrict returns the capabilities under which the planner keeps to a dialect.
func (l dialect) restrict(caps plan.Caps) plan.Caps {
	if l >= coreDialect {
		caps.Subgroups, caps.F16, caps.PackedDot = false, false, false
	}
	if l == soloDialect {
		caps.Class, caps.Large = backend.Software, false
	}
	return caps
}

// A choice is one way to run an op.
type choice struct {
	algorithm string // if empty, the planner's default
	dialect   dialect
}

func (c choice) describe(kind ir.Kind) string {
	name := kind.Name() + " kernel"
	if c.algorithm != "" {
		name = c.algorithm + " " + name
	}
	return [...]string{
		fullDialect: "the " + name,
		coreDialect: "the " + name + " without optional features",
		soloDialect: "a plainer " + name,
	}[c.dialect]
}

// familyOf returns what the names of an algorithm and its variants start with.
func familyOf(algorithm string) string {
	family, _, _ := strings.Cut(algorithm, "-")
	return family
}

// Algorithms leaves out the families that failed their self-test.
func (d *device) Algorithms(op *ir.Op) []backend.Algorithm {
	return slices.DeleteFunc(plan.Algorithms(op, d.capsFor(op, fullDialect)), func(a backend.Algorithm) bool {
		return d.selfTests.of(op, choice{algorithm: a.Name}).failure() != nil
	})
}

// Declines implements backend.Planner.
func (d *device) Declines(op *ir.Op) bool {
	_, err := plan.Lower(op, d.capsFor(op, fullDialect))
	return errors.Is(err, backend.ErrDecompose)
}

// Prepare falls back to another kernel, or to the op's decomposition, if the
// device rejects a shader or compiles it wrongly. Shader compilers differ, and a
// slow result serves better than none.
func (d *device) Prepare(ctx context.Context, op *ir.Op) (backend.Kernel, error) {
	if custom, ok := op.Kind.(ir.Custom); ok {
		return d.prepareCustom(ctx, op, custom)
	}
	k, cause := d.prepare(ctx, op, choice{algorithm: op.Algorithm})
	if !isCompilerFault(cause) {
		return k, cause
	}
	for _, c := range d.fallbacks(op) {
		k, err := d.prepare(ctx, op, c)
		if isCompilerFault(err) || errors.Is(err, backend.ErrUnsupported) || errors.Is(err, backend.ErrDecompose) {
			continue
		}
		if err == nil {
			d.notices.add(fmt.Sprintf("Using %s because %s", c.describe(op.Kind), headline(cause.Error())))
		}
		return k, err
	}
	if !op.Kind.Traits().Decomposes {
		return nil, cause
	}
	d.notices.add(fmt.Sprintf("Running %s as simpler ops because %s", op.Kind.Name(), headline(cause.Error())))
	return nil, backend.ErrDecompose
}

// fallbacks lists what to try, best first, when an op's first choice has failed:
// that choice in the core dialect, and then the best algorithm of each other
// family. An op with no decomposition to end on gets the solo dialect too.
func (d *device) fallbacks(op *ir.Op) []choice {
	dialects := []dialect{fullDialect}
	if coreDialect.restrict(d.caps) != d.caps {
		dialects = append(dialects, coreDialect)
	}
	var choices []choice
	seen := map[string]bool{}
	for _, name := range append([]string{d.algorithmOf(op, choice{algorithm: op.Algorithm})}, plan.Names(op, d.caps)...) {
		if seen[familyOf(name)] {
			continue
		}
		seen[familyOf(name)] = true
		for _, l := range dialects {
			choices = append(choices, choice{name, l})
		}
	}
	if !op.Kind.Traits().Decomposes {
		choices = append(choices, choice{dialect: soloDialect})
	}
	return choices[1:]
}

// algorithmOf returns the name of the algorithm that a choice comes to, or "" if
// the op's kind has no named ones.
func (d *device) algorithmOf(op *ir.Op, c choice) string {
	if names := plan.Names(op, c.dialect.restrict(d.caps)); len(names) > 0 {
		return cmp.Or(c.algorithm, names[0])
	}
	return ""
}

// prepare returns the kernel of one choice. Its shaders compile while its family
// takes the self-test.
func (d *device) prepare(ctx context.Context, op *ir.Op, c choice) (backend.Kernel, error) {
	named := choice{dialect: c.dialect}
	if d.hardware {
		named.algorithm = d.algorithmOf(op, c)
	}
	test := d.selfTests.of(op, named)
	if err := test.failure(); err != nil {
		return nil, err
	}
	chosen := *op
	chosen.Algorithm = c.algorithm
	p, err := d.lower(ctx, &chosen, c.dialect)
	if err != nil {
		return nil, err
	}
	k, pending, err := d.startKernel(ctx, p, d.workWeight(op))
	if err != nil {
		return nil, err
	}
	if err = d.selfTestOnce(ctx, test, op, named); err == nil {
		err = pending.wait(ctx)
	}
	if err != nil {
		d.cleanUp(k.release)
		return nil, err
	}
	return k, nil
}

// lower plans an op. The first op with a long dispatch waits for the device's
// speed to be measured.
func (d *device) lower(ctx context.Context, op *ir.Op, l dialect) (*plan.Plan, error) {
	measured := !d.hardware || d.limits.dispatch.Load() != 0
	p, err := plan.Lower(op, d.capsFor(op, l))
	isLong := func(x plan.Dispatch) bool { return x.Work*d.workWeight(op) > safeWork }
	if err != nil || measured || !slices.ContainsFunc(p.Dispatches, isLong) {
		return p, err
	}
	if err := d.measureSpeed(ctx); err != nil {
		return nil, err
	}
	return plan.Lower(op, d.capsFor(op, l))
}

// capsFor returns the capabilities to plan an op with.
func (d *device) capsFor(op *ir.Op, l dialect) plan.Caps {
	caps := l.restrict(d.caps)
	if limit := d.limits.dispatch.Load(); limit != 0 {
		caps.MaxWork = min(caps.MaxWork, max(limit/d.workWeight(op), minWork))
	}
	return caps
}

func isRejection(err error) bool {
	_, ok := errors.AsType[*driver.Rejection](err)
	return ok
}

// isCompilerFault reports whether other shaders might succeed where these failed.
func isCompilerFault(err error) bool { return isRejection(err) || errors.Is(err, errSelfTest) }

// headline drops the source that a compiler quotes under its complaint.
func headline(log string) string {
	log, _, _ = strings.Cut(log, "┌─") // wgpu-native
	if complaint := strings.Index(log, " error: "); complaint >= 0 {
		line, _, _ := strings.Cut(log[complaint:], "\n")
		log = log[:complaint] + line
	}
	return strings.Join(strings.Fields(log), " ")
}
