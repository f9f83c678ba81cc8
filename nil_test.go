//go:build !js

package weft_test

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/gonumx"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/kernel"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/nn/optim"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// exportedFunctions lists the API's functions. gonumx.Use is left out, since it
// takes no arguments and changes global state.
var exportedFunctions = []any{
	weft.Open, weft.OpenWith, cpu.Open, wgpu.Open, wgpu.Adapters,
	tensor.FromSlice[float32], tensor.Read[float32], tensor.ReadInto[float32], tensor.Write[float32], tensor.To,
	tensor.FromSliceAs[int], tensor.ReadAs[int], tensor.Item[int], tensor.Lookup,
	ops.NewScope, ops.FromSlice[float32], ops.FromSliceAs[int], ops.Compile,
	ops.NewGemmPlan, ops.NewConvPlan, ops.NewMatVecsPlan, ops.Tune, ops.Quantize, ops.ReadQuantized,
	kernel.Parse, kernel.Threads, kernel.Workgroups, kernel.Buffer[float32],
	npy.Load, npy.LoadArchive, npy.LoadArchiveWith, npy.Stat, npy.StatArchive, npy.Save, npy.SaveArchive,
	safetensors.Load, safetensors.LoadPath, safetensors.Stat, safetensors.StatPath, safetensors.Save,
	nn.NewRandom, nn.Parameters, nn.State, nn.SetState, nn.Cast, nn.Save, nn.Load, nn.CheckpointNotes,
	nn.NewLinear, nn.NewEmbedding, nn.NewConv1D, nn.NewConv2D, nn.NewConv3D, nn.NewConvTranspose2D, nn.NewMultiheadAttention,
	nn.NewLayerNorm, nn.NewRMSNorm, nn.NewGroupNorm, nn.NewBatchNorm,
	optim.NewSGD, optim.NewAdamW, optim.ClipNorm, optim.Linear, optim.Cosine, optim.StepDecay,
	fft.Forward, fft.Inverse, fft.Real, fft.InverseReal, fft.Mul, fft.FastLength, fft.Frequencies, fft.RealFrequencies, fft.Shift, fft.InverseShift,
	fft.ShortTime, fft.InverseShortTime, fft.Frames, fft.Periodic, fft.Symmetric,
	fft.Rectangular, fft.Bartlett, fft.Hann, fft.Hamming, fft.Blackman, fft.Kaiser,
	gonumx.FromGeneral, gonumx.FromMatrix, gonumx.FromVector, gonumx.ToDense, gonumx.ToGeneral, gonumx.ToVecDense,
}

// A fixture holds a usable value of each type that the API takes, and the files
// that its loaders read.
type fixture struct {
	values []any
	file   []byte
	path   string
	model  any // for the parameters of that type, which any value would fit
}

func newFixture(t *testing.T, function string) *fixture {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dev := t.Context(), testenv.CPU(t)
	s := ops.NewScope(ctx, dev)
	x, image := s.Ones(dtype.F32, 1, 1), s.Ones(dtype.F32, 1, 1, 1, 1)
	named := map[string]*tensor.Tensor{"x": x}
	gemm, err := ops.NewGemmPlan(s.Neg(x), x, x, ops.GemmOptions{}, ops.PlanOptions{Repeats: 1})
	check(err)
	conv, err := ops.NewConvPlan(s.Neg(image), image, image, ops.ConvOptions{}, ops.PlanOptions{Repeats: 1})
	check(err)
	matVecs, err := ops.NewMatVecsPlan([]*tensor.Tensor{s.Sum(x, 0)}, x.Select(0, 0), []*tensor.Tensor{x}, ops.PlanOptions{Repeats: 1})
	check(err)
	shader, err := kernel.Parse(`
		@group(0) @binding(0) var<storage, read_write> y: array<f32>;
		@compute @workgroup_size(1) fn main() { y[0] = 1.0; }`, kernel.Options{})
	check(err)
	quantized, err := ops.Quantize(ctx, s.Ones(dtype.F32, 1, 0), ops.Q8_0)
	check(err)
	identity := func(_ *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor { return in }

	f, file := new(fixture), new(bytes.Buffer)
	switch {
	case strings.Contains(function, "Archive"):
		check(npy.SaveArchive(ctx, file, named, npy.ArchiveOptions{}))
	case strings.HasPrefix(function, "npy."):
		check(npy.Save(ctx, file, x))
	default:
		check(safetensors.Save(ctx, file, named, nil))
	}
	if f.file = file.Bytes(); strings.HasSuffix(function, "Path") {
		f.path = filepath.Join(t.TempDir(), "model.safetensors")
		check(os.WriteFile(f.path, f.file, 0o600))
	}
	model := &nn.Linear{Weight: x}
	params := nn.Params{{Name: "weight", Value: x}}
	optimizer, err := optim.NewSGD(s, params, optim.SGDOptions{})
	check(err)
	checkpoint := &nn.Checkpoint{Model: model}
	if strings.HasPrefix(function, "nn.") {
		f.path, named = filepath.Join(t.TempDir(), "model.safetensors"), map[string]*tensor.Tensor{"weight": x}
		check(checkpoint.Save(ctx, f.path))
	}
	f.model = model
	f.values = []any{
		ctx, dev, s, x, gemm, conv, matVecs, shader, new(kernel.Call), func(*ops.Scope) {}, identity, ops.Compile(identity), named, []*tensor.Tensor{x},
		&tensor.Profile{Spans: make([]tensor.Span, 1)}, &safetensors.File{Tensors: named},
		bytes.NewReader(f.file), new(bytes.Buffer), int64(len(f.file)), f.path,
		nn.NewRandom(s, 1), params, optimizer, checkpoint, func(*ops.Scope) *tensor.Tensor { return x }, func(*ops.Scope) []*tensor.Tensor { return []*tensor.Tensor{x} },
		mat.NewVecDense(1, nil), dtype.F32, []float32{1}, []int{1}, quantized, ops.Q8_0,
	}
	return f
}

// usable returns the fixture's first value of a type, or else the zero value.
func (f *fixture) usable(typ reflect.Type) reflect.Value {
	if typ == reflect.TypeFor[any]() {
		return reflect.ValueOf(f.model)
	}
	for _, v := range f.values {
		if reflect.TypeOf(v).AssignableTo(typ) {
			return reflect.ValueOf(v)
		}
	}
	return reflect.Zero(typ)
}

// missing returns the values that a forgetful caller might pass for a type:
// nil, a pointer to a zero value, a nil pointer in an interface, or a slice or
// map of those.
func (f *fixture) missing(typ reflect.Type) (values []reflect.Value) {
	switch typ.Kind() {
	case reflect.Pointer:
		return []reflect.Value{reflect.Zero(typ), reflect.New(typ.Elem())}
	case reflect.Func:
		return []reflect.Value{reflect.Zero(typ)}
	case reflect.Interface:
		if typ != reflect.TypeFor[context.Context]() { // whose implementations are unexported
			values = append(values, reflect.Zero(f.usable(typ).Type()))
		}
		return append(values, reflect.Zero(typ))
	case reflect.Slice:
		for _, v := range f.missing(typ.Elem()) {
			values = append(values, reflect.Append(reflect.Zero(typ), v))
		}
	case reflect.Map:
		for _, v := range f.missing(typ.Elem()) {
			m := reflect.MakeMap(typ)
			m.SetMapIndex(reflect.Zero(typ.Key()), v)
			values = append(values, m)
		}
	}
	return values
}

// exportedAPI returns each function, and each method of a pointer type, by name.
func exportedAPI(t *testing.T) map[string]reflect.Value {
	api := map[string]reflect.Value{}
	for _, f := range exportedFunctions {
		name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
		api[path.Base(strings.TrimSuffix(name, "[...]"))] = reflect.ValueOf(f)
	}
	for _, v := range newFixture(t, "").values {
		if typ := reflect.TypeOf(v); typ.Kind() == reflect.Pointer && strings.Contains(typ.Elem().PkgPath(), "weft") {
			for method := range typ.Methods() {
				api[typ.Elem().String()+"."+method.Name] = method.Func
			}
		}
	}
	return api
}

// acceptsMissing lists the calls that succeed with a nil or zero argument.
var acceptsMissing = []string{
	"tensor.Device.Close, argument 0",       // there is nothing to close
	"tensor.Profile.WriteTrace, argument 0", // a zero profile is an empty one
	"ops.Scope.Child, argument 0",           // the child's ops fail
	"ops.Scope.Linear, argument 3",          // the bias is optional
}

// Each call gets usable arguments but for one. It must not panic, and if it has
// a way to report an error, it must use it.
func TestNilAndZeroArgumentsGiveErrors(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cpu")
	for name, function := range exportedAPI(t) {
		if name == "tensor.Tensor.Format" { // package fmt supplies its arguments; TestFormat has nil tensors
			continue
		}
		t.Run(name, func(t *testing.T) {
			for i := range function.Type().NumIn() {
				for variant := range newFixture(t, name).missing(function.Type().In(i)) {
					f := newFixture(t, name) // afresh, since a call may close or use up its arguments
					var in []reflect.Value
					for typ := range function.Type().Ins() {
						in = append(in, f.usable(typ))
					}
					in[i] = f.missing(function.Type().In(i))[variant]
					call := fmt.Sprintf("%s, argument %d", name, i)
					if problem := misbehaviour(function, in, !slices.Contains(acceptsMissing, call)); problem != "" {
						t.Errorf("%s, variant %d: %s", call, variant, problem)
					}
				}
			}
		})
	}
}

// misbehaviour calls a function and says what it did wrong, if anything.
func misbehaviour(function reflect.Value, in []reflect.Value, mustFail bool) (problem string) {
	defer func() {
		if p := recover(); p != nil {
			problem = fmt.Sprint("panic: ", p)
		}
	}()
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	out := call(in)
	if len(out) == 0 {
		return ""
	}
	last := out[len(out)-1]
	var err error
	switch result := last.Interface().(type) {
	case error:
		err = result
	case interface{ Err() error }: // a tensor or a scope
		err = result.Err()
	default:
		mustFail = mustFail && last.Type() == reflect.TypeFor[error]()
	}
	if err == nil && mustFail {
		return "no error"
	}
	return ""
}

func TestNilSweepCoversTheAPI(t *testing.T) {
	api := exportedAPI(t)
	for _, dir := range []string{".", "cpu", "wgpu", "tensor", "ops", "kernel", "fft", "npy", "safetensors", "nn", "nn/optim", "gonumx"} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for _, decl := range file.Decls {
				if name := pkg.Name + "." + sweptName(decl); !strings.HasSuffix(name, ".") && name != "gonumx.Use" && !api[name].IsValid() {
					t.Errorf("%s is not in exportedFunctions, nor its receiver in the fixture", name)
				}
			}
		}
	}
}

// sweptName returns the name of an exported function, or of an exported method
// of a pointer type. For any other declaration it returns "".
func sweptName(decl ast.Decl) string {
	f, ok := decl.(*ast.FuncDecl)
	if !ok || !f.Name.IsExported() {
		return ""
	}
	if f.Recv == nil {
		return f.Name.Name
	}
	if pointer, ok := f.Recv.List[0].Type.(*ast.StarExpr); ok {
		if receiver, ok := pointer.X.(*ast.Ident); ok && receiver.IsExported() {
			return receiver.Name + "." + f.Name.Name
		}
	}
	return ""
}
