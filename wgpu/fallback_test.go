package wgpu_test

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/knownanswer"
)

// spoilBarriers makes a real compiler reject every shader that has a barrier. Chromium
// objects to one that only some threads reach; naga does not.
func spoilBarriers(source string, chromium bool) string {
	if !chromium {
		return strings.ReplaceAll(source, "workgroupBarrier()", "missingBarrier()")
	}
	if !strings.Contains(source, "workgroupBarrier()") {
		return source
	}
	return strings.ReplaceAll(source, "workgroupBarrier()", "if (divergent == 0u) { workgroupBarrier(); } _ = 0") +
		"\nvar<workgroup> divergent: u32;"
}

// rejecting returns a rewrite under which shaders that hold a text do not parse.
func rejecting(text string) func(string) string {
	return func(source string) string {
		if strings.Contains(source, text) {
			return "unparsable"
		}
		return source
	}
}

// miscompileBarriers is a compiler under which a shader with a barrier does nothing.
func miscompileBarriers(source string) string {
	main := regexp.MustCompile(`(?s)fn main\(.*?\) *\{`)
	if !strings.Contains(source, "workgroupBarrier()") {
		return source
	}
	return main.ReplaceAllString(source, "$0 if (true) { return; }")
}

// A computation makes its own operands, alike on every device.
type computation func(s *ops.Scope) *tensor.Tensor

func wave(s *ops.Scope, shape ...int) *tensor.Tensor {
	n := 1
	for _, size := range shape {
		n *= size
	}
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(i*i%23-11) / 8
	}
	return s.Reshape(ops.FromSlice(s, values), shape...)
}

func tiledProduct(depth int) computation {
	return func(s *ops.Scope) *tensor.Tensor {
		return s.Gemm(wave(s, 65, depth), wave(s, depth, 65), ops.GemmOptions{Kernel: ops.KernelTiled})
	}
}

func agreeWithCPU(t *testing.T, dev *tensor.Device, compute computation) {
	t.Helper()
	var results [2][]float32
	for i, dev := range []*tensor.Device{dev, testenv.CPU(t)} {
		s := ops.NewScope(t.Context(), dev)
		var err error
		results[i], err = tensor.ReadAs[float32](t.Context(), compute(s))
		s.Close()
		check(t, err)
	}
	if !slices.EqualFunc(results[0], results[1], func(got, want float32) bool { return math.Abs(float64(got-want)) < 1e-4 }) {
		t.Errorf("the result starts %v, want %v", results[0][:2], results[1][:2])
	}
}

// wantNotice fails unless one of a device's notices has all the parts.
func wantNotice(t *testing.T, dev *tensor.Device, parts ...string) {
	t.Helper()
	if !slices.ContainsFunc(dev.Notices(), func(notice string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(notice, part) })
	}) {
		t.Errorf("%v has the notices %q, want one with %q", dev, dev.Notices(), parts)
	}
}

func TestRejectedProductFallsBack(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		chromium := strings.Contains(r.Info().Version, "Chrome/")
		r.spy.rewrite = func(source string) string { return spoilBarriers(source, chromium) }
		dev := r.Public()
		check(t, dev.StartProfile(t.Context()))
		agreeWithCPU(t, dev, tiledProduct(33))
		compiled := r.spy.calls["NewPipeline"]
		agreeWithCPU(t, dev, tiledProduct(35))
		profile, err := dev.StopProfile(t.Context())
		check(t, err)

		wantNotice(t, dev, "gemm kernel", "rejected", map[bool]string{false: "missingBarrier", true: "uniform"}[chromium])
		if table := profile.String(); !strings.Contains(table, "gemm") || strings.Contains(table, "tiled") {
			t.Errorf("the profile is\n%s", table)
		}
		if n := r.spy.calls["NewPipeline"] - compiled; n > 0 {
			t.Errorf("a second product compiled %d more shaders", n)
		}
	})
}

// The planner is told that the adapter is a GPU, where threads work in teams.
func TestEveryKindSurvivesRejectedBarriers(t *testing.T) {
	r := newRig(t, needDriver(t, driverNames()[0]), backend.Downgrade{Class: backend.Discrete})
	r.spy.rewrite = rejecting("var<workgroup>")
	dev := r.Public()
	for kind, compute := range map[string]computation{
		"attention": func(s *ops.Scope) *tensor.Tensor {
			return s.Attention(wave(s, 2, 40, 16), wave(s, 2, 48, 16), wave(s, 2, 48, 16), ops.AttentionOptions{Causal: true})
		},
		"softmax": func(s *ops.Scope) *tensor.Tensor { return s.Softmax(wave(s, 4, 512), -1) },
		"reduce":  func(s *ops.Scope) *tensor.Tensor { return s.Sum(wave(s, 4, 512), -1) },
		"scan":    func(s *ops.Scope) *tensor.Tensor { return s.CumSum(wave(s, 4, 512), -1) },
	} {
		agreeWithCPU(t, dev, compute)
		wantNotice(t, dev, " "+kind+" ", "rejected")
	}
}

// A program learns of the rejection only after it has recorded the fused op.
func TestProgramSurvivesRejectedAttention(t *testing.T) {
	r := newRig(t, needDriver(t, driverNames()[0]), backend.Downgrade{Class: backend.Discrete})
	r.spy.rewrite = rejecting("var<workgroup>")
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{s.Attention(in[0], in[1], in[1], ops.AttentionOptions{})}
	})
	defer program.Close()
	dev := r.Public()
	agreeWithCPU(t, dev, func(s *ops.Scope) *tensor.Tensor { return program.Run(s, wave(s, 2, 1, 16), wave(s, 2, 300, 16))[0] })
	wantNotice(t, dev, "Running attention as simpler ops")
}

func TestRejectedFeatureIsLeftOut(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		r := newRig(t, opts, backend.Downgrade{})
		if !slices.Contains(r.Info().Features, driver.F16) {
			t.Skip("the driver has no f16")
		}
		r.spy.rewrite = rejecting("enable f16")
		dev := r.Public()
		agreeWithCPU(t, dev, func(s *ops.Scope) *tensor.Tensor {
			x := s.Cast(wave(s, 64), dtype.F16)
			return s.Add(x, x)
		})
		wantNotice(t, dev, "map kernel without optional features")
	})
}

func TestNoKernelLeftIsAnError(t *testing.T) {
	r := newRig(t, needDriver(t, driverNames()[0]), backend.Downgrade{})
	r.spy.rewrite = rejecting("fn main")
	s := ops.NewScope(t.Context(), r.Public())
	defer s.Close()
	if err := tiledProduct(8)(s).Err(); err == nil || !strings.Contains(err.Error(), `rejected shader "gemm tiled"`) {
		t.Errorf("got error %v", err)
	}
}

var f32Types = knownanswer.Types{dtype.F32, dtype.F32}

func offersTiled(r *rig, types knownanswer.Types) bool {
	op := &knownanswer.Problems(ir.Gemm{}, types)[0].Op
	return slices.ContainsFunc(r.Algorithms(op), func(a backend.Algorithm) bool { return a.Name == ir.Tiled })
}

func TestMiscompiledFamilyIsSetAside(t *testing.T) {
	r := newHardwareRig(t, needDriver(t, driverNames()[0]))
	r.spy.rewrite = miscompileBarriers
	dev := r.Public()
	agreeWithCPU(t, dev, tiledProduct(32))
	wantNotice(t, dev, "the tiled gemm kernel failed its self-test on f32: element 0")

	if offersTiled(r, f32Types) {
		t.Error("the tiled kernel is still on offer")
	}
	reads := r.spy.calls["Take"]
	agreeWithCPU(t, dev, tiledProduct(36))
	if n := r.spy.calls["Take"] - reads; n != 1 {
		t.Errorf("a second product made %d reads", n)
	}
}

func TestFamilyIsTestedWithEachDType(t *testing.T) {
	r := newHardwareRig(t, needDriver(t, driverNames()[0]))
	dev := r.Public()
	agreeWithCPU(t, dev, tiledProduct(32))

	r.spy.rewrite = miscompileBarriers
	agreeWithCPU(t, dev, func(s *ops.Scope) *tensor.Tensor {
		x := s.Cast(s.Round(wave(s, 64, 64)), dtype.I8)
		return s.Cast(s.Gemm(x, x, ops.GemmOptions{Kernel: ops.KernelTiled}), dtype.F32)
	})
	wantNotice(t, dev, "the tiled gemm kernel failed its self-test on i8")
	if !offersTiled(r, f32Types) {
		t.Error("the tiled kernel was set aside for f32 too")
	}
}

func TestCancelledSelfTestIsRunAgain(t *testing.T) {
	r := newHardwareRig(t, needDriver(t, driverNames()[0]))
	r.spy.rewrite = miscompileBarriers
	ctx, cancel := context.WithCancel(t.Context())
	r.spy.tamper = func(*driver.Batch) { cancel() }
	op := knownanswer.Problems(ir.Gemm{}, f32Types)[0].Op
	op.Algorithm = ir.Tiled
	_, err := r.Prepare(ctx, &op)
	wantError(t, err, context.Canceled)

	dev := r.Public()
	agreeWithCPU(t, dev, tiledProduct(32))
	wantNotice(t, dev, "tiled gemm kernel failed its self-test")
}

// A false alarm would slow every user down, and a family that no problem suits
// would go untested.
func TestSlowEveryFamilyPassesItsSelfTest(t *testing.T) {
	testenv.Slow(t)
	names := driverNames()
	r := newHardwareRig(t, needDriver(t, names[len(names)-1])) // the driver with the most features
	_, err := r.Profile(t.Context(), true)
	check(t, err)
	products, rows := []ir.Kind{ir.Gemm{}, ir.MatVecs{}, ir.Conv{}, ir.Attention{}}, []ir.Kind{ir.Reduce{}, ir.Softmax{}, ir.Norm{}}
	for types, kinds := range map[knownanswer.Types][]ir.Kind{
		f32Types:                     slices.Concat(products, rows),
		{dtype.F64, dtype.F64}:       slices.Concat(products, rows),
		{dtype.F32, dtype.F16}:       products,
		{dtype.BF16, dtype.F8E4M3FN}: {ir.Gemm{}},
		{dtype.I8, dtype.I8}:         {ir.Gemm{}},
		{dtype.U32, dtype.U32}:       {ir.Reduce{}},
	} {
		for _, kind := range kinds {
			prepareEachFamily(t, r, knownanswer.Problems(kind, types))
		}
	}
	spans, err := r.Profile(t.Context(), false)
	check(t, err)
	if notices := r.Info().Notices(); len(notices) > 0 || len(spans) > 0 {
		t.Errorf("notices are %q, and the profile shows %v", notices, spans)
	}
}

// prepareEachFamily fails unless the first use of each family that is on offer for
// some problems reads a result back.
func prepareEachFamily(t *testing.T, r *rig, problems []*knownanswer.Problem) {
	tested := map[string]bool{}
	for _, problem := range problems {
		for _, a := range r.Algorithms(&problem.Op) {
			family, _, _ := strings.Cut(a.Name, "-")
			if tested[family] {
				continue
			}
			tested[family] = true
			op, reads := problem.Op, r.spy.calls["Take"]
			op.Algorithm = a.Name
			k, err := r.Prepare(t.Context(), &op)
			check(t, err)
			k.Release()
			if r.spy.calls["Take"] == reads {
				t.Errorf("the %s %s kernel was not tested on %v", a.Name, op.Kind.Name(), knownanswer.TypesOf(&op))
			}
		}
	}
}
