package main

import (
	"bytes"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// needFMA lists the kernels that keep their bounds only if opMulAdd rounds once.
var needFMA = []string{"sinF32", "cosF32", "sinF64", "cosF64"}

// generateModule writes the WebAssembly module, with FMA and without, and for each
// package the Go functions that call it. Both forms number their kernels alike.
func generateModule() error {
	plain, fused := &wasm{}, &wasm{fused: true}
	writeProbe(&unit{machine: plain})
	writeProbe(&unit{machine: fused})
	for _, pkg := range []struct {
		name    string
		kernels func(*unit)
	}{{"simd", simdKernels}, {"gemm", gemmKernels}} {
		first, u := len(fused.kernels), &unit{machine: fused}
		pkg.kernels(u)
		pkg.kernels(&unit{machine: plain})
		var c callers
		for i, d := range u.declared {
			number := first + i
			plain.kernels[number].lacking = plain.kernels[number].lacking || slices.Contains(needFMA, d.name)
			if !fused.kernels[number].lacking {
				c.add(d, number, plain.kernels[number].lacking)
			}
		}
		if err := os.WriteFile(filepath.Join("..", pkg.name, "kernels_js.go"), c.source(pkg.name), 0o644); err != nil {
			return err
		}
	}
	for name, m := range map[string]*wasm{"kernels.wasm": plain, "kernels_fma.wasm": fused} {
		if err := os.WriteFile(filepath.Join("..", "wasmsimd", name), must(m.text()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// writeProbe emits kernel 0, by which package wasmsimd sees how a·b + c is rounded.
func writeProbe(u *unit) {
	u.function("", "probe", "(a, b, c T) T", f32)
	for i, name := range names("a, b, c") {
		u.argVec(vec(i), name)
	}
	u.apply(opMulAdd, 0, 0, 1, 2)
	u.result(0)
	u.ret()
}

// callers is the Go side of one package's kernels.
type callers struct{ installs, fusedInstalls, functions strings.Builder }

func (c *callers) add(d declaration, number int, needsFMA bool) {
	fmt.Fprintf(either(needsFMA, &c.fusedInstalls, &c.installs), "%s = %s\n", d.target, d.name)
	params, result := parseSignature("func" + d.signature)
	call := fmt.Sprint("wasmsimd.Call(", number)
	for _, p := range params {
		wrapper := "Scalar"
		if p.isAddress() {
			wrapper = either(p.goType[0] == '[', "Slice", "Pointer")
		}
		call += fmt.Sprintf(", wasmsimd.%s(%s)", wrapper, p.name)
	}
	call += ")"
	if result != "" {
		call = fmt.Sprintf("return wasmsimd.Result[%s](%s)", result, call)
	}
	fmt.Fprintf(&c.functions, "\nfunc %s%s {\n%s\n}\n", d.name, d.signature, call)
}

func (c *callers) source(pkg string) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "%s//go:build js && !noasm\n\npackage %s\n\n", generatedBy, pkg)
	fmt.Fprintf(&b, "import (\n%q\n%q\n)\n\n", "github.com/weftgpu/weft/dtype", "github.com/weftgpu/weft/internal/kernels/wasmsimd")
	fmt.Fprintf(&b, "// useModule replaces the portable kernels.\nfunc useModule() {\n%s", &c.installs)
	if c.fusedInstalls.Len() > 0 {
		fmt.Fprintf(&b, "if wasmsimd.Fused() {\n%s}\n", &c.fusedInstalls)
	}
	fmt.Fprintf(&b, "}\n%s", &c.functions)
	return must(format.Source(b.Bytes()))
}
