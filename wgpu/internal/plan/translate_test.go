package plan_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gogpu/naga"
	"github.com/gogpu/naga/hlsl"
	"github.com/gogpu/naga/msl"
	"github.com/gogpu/naga/spirv"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/wgpu/internal/plan"
	"github.com/weftgpu/weft/wgpu/internal/shaderreport/fxc"
)

// translated holds the source of each key that has been through translate.
var translated = map[any]string{}

// translate compiles each shader of an op's plan to SPIR-V, MSL and HLSL, and
// checks that equal keys mean equal source. If WEFT_DUMP_SHADERS names a
// folder, it writes the shaders there.
func translate(t *testing.T, op *ir.Op, caps plan.Caps) {
	t.Helper()
	p, err := plan.Lower(op, caps)
	if errors.Is(err, backend.ErrDecompose) || errors.Is(err, backend.ErrUnsupported) && !caps.F64 {
		return
	}
	if err != nil {
		t.Fatalf("%+v: %v", op, err)
	}
	for _, d := range p.Dispatches {
		source, err := d.Shader.Source()
		if err != nil {
			t.Fatal(err)
		}
		if earlier, seen := translated[d.Shader.Key]; seen {
			if earlier != source {
				t.Fatalf("two shaders have one key:\n%s\n%s", earlier, source)
			}
			continue
		}
		translated[d.Shader.Key] = source
		source += "\n@group(1) @binding(0) var<uniform> params: Params;\n"
		if err := errors.Join(dump(d.Shader.Name, source), compile(source)); err != nil {
			t.Fatalf("%v\n%s", err, source)
		}
	}
}

func dump(name, source string) error {
	folder := os.Getenv("WEFT_DUMP_SHADERS")
	if folder == "" {
		return nil
	}
	file := fmt.Sprintf("%s_%d.wgsl", strings.ReplaceAll(name, " ", "_"), len(translated))
	return os.WriteFile(filepath.Join(folder, file), []byte(source), 0o644)
}

func compile(source string) error {
	ast, err := naga.Parse(source)
	if err != nil {
		return err
	}
	module, err := naga.LowerWithSource(ast, source)
	if err != nil {
		return err
	}
	if err := fxc.CheckResults(module); err != nil {
		return err
	}
	_, errSPIRV := naga.GenerateSPIRV(module, spirv.DefaultOptions())
	_, _, errHLSL := hlsl.Compile(module, hlsl.DefaultOptions())
	if strings.Contains(source, ": f64") || strings.Contains(source, "<f64>") { // Metal has no doubles
		return errors.Join(errSPIRV, errHLSL)
	}
	_, _, errMSL := msl.Compile(module, msl.DefaultOptions())
	return errors.Join(errSPIRV, errHLSL, errMSL)
}

func TestKernelsTranslate(t *testing.T) {
	for _, sampler := range samplers {
		t.Run(sampler.name, func(t *testing.T) {
			for seed := range 20 {
				s := newSample(seed, sampler.draw)
				translate(t, &s.op, plainCaps(backend.Software))
				translate(t, &s.op, richCaps(backend.Discrete))
			}
		})
	}
}

// functionOp applies a function to dense arguments of one dtype.
func functionOp(f ir.Func, d, result dtype.DType, n int) *ir.Op {
	op := &ir.Op{Kind: ir.Map{}, Out: operands(dense(result, n))}
	for i := range f.Row().Arity {
		argument := d
		if f == ir.Where && i == 0 {
			argument = dtype.Bool
		}
		op.In, op.Expr = append(op.In, dense(argument, n)), append(op.Expr, node(ir.Input, argument, uint8(i)))
	}
	op.Expr = append(op.Expr, node(f, result, []uint8{0, 1, 2}[:len(op.In)]...))
	return op
}

func resultOf(f ir.Func, d dtype.DType) dtype.DType {
	if result := f.Row().Result; result != 0 {
		return result
	}
	return d
}

func TestFunctionsTranslate(t *testing.T) {
	for f := ir.Neg; f < ir.NumFuncs; f++ {
		for _, d := range []dtype.DType{dtype.F32, dtype.F64, dtype.I32, dtype.U32, dtype.I64} {
			if f.Row().Accepts.Has(d) && (f != ir.Random || d == dtype.U32) {
				translate(t, functionOp(f, d, resultOf(f, d), 4), richCaps(backend.Discrete))
			}
		}
	}
	for _, from := range allTypes {
		for _, to := range allTypes {
			translate(t, functionOp(ir.Cast, from, to, 3), plainCaps(backend.Discrete))
		}
	}
}
