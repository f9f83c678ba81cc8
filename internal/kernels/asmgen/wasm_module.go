package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// needsFMA reports whether a kernel that uses opMulAdd keeps its bounds only if that
// rounds once. Its package then keeps the portable one where there is no FMA.
func needsFMA(pkg, kernel string) bool {
	return pkg == "vector" || slices.Contains([]string{"sinF32", "cosF32", "sinF64", "cosF64"}, kernel)
}

// generateModules writes the WebAssembly modules, and for each package the Go code
// that calls them. They come in pairs. One has the kernels that any browser can run.
// The other has those that differ with FMA, and loading it replaces them. All kernels
// share one numbering, since they are loaded into one table.
func generateModules() error {
	plain, fused := &wasm{}, &wasm{fused: true}
	writeProbe(&unit{machine: plain})
	writeProbe(&unit{machine: fused})
	for _, pkg := range packages {
		first, u := len(plain.kernels), &unit{machine: plain}
		pkg.all(u)
		pkg.all(&unit{machine: fused})
		c := callers{calls: map[string]call{}}
		for i, d := range u.declared {
			k := plain.kernels[first+i]
			k.omitted, fused.kernels[first+i].omitted = k.mulAdds && needsFMA(pkg.name, d.name), !k.mulAdds
			c.add(d, first+i, k.omitted)
		}
		if err := pkg.writeGo("kernels_js.go", "js && !noasm", c.source(u, pkg.apart)); err != nil {
			return err
		}
		if pkg.apart {
			if err := pkg.takeModules(plain, fused, first); err != nil {
				return err
			}
		}
	}
	return target{name: "wasmsimd"}.takeModules(plain, fused, 0)
}

// takeModules writes a pair of modules with the kernels from first on, and leaves those
// out of all later ones.
func (t target) takeModules(plain, fused *wasm, first int) error {
	return errors.Join(t.write("kernels.wasm", plain.take(first)), t.write("kernels_fma.wasm", fused.take(first)))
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

// callers is the Go side of one package's kernels. Those of one signature share a
// function, since Go's wasm for a function is larger than most kernels.
type callers struct {
	signatures []string
	calls      map[string]call // by the kernel's name
}

// A call is an expression for the Go function that runs a kernel.
type call struct {
	expression string
	needsFMA   bool
}

func (c *callers) add(d declaration, number int, needsFMA bool) {
	if !slices.Contains(c.signatures, d.signature) {
		c.signatures = append(c.signatures, d.signature)
	}
	c.calls[d.name] = call{fmt.Sprintf("caller%d(%d)", slices.Index(c.signatures, d.signature), number), needsFMA}
}

var identifier = regexp.MustCompile(`\w+`)

// ownModules starts the source of a package whose kernels are apart.
const ownModules = `var (
//go:embed kernels.wasm
plainCode []byte

//go:embed kernels_fma.wasm
fusedCode []byte
)

` + useAssembly + ` {
if !wasmsimd.Add(plainCode, fusedCode) {
return
}
`

func (c *callers) source(u *unit, apart bool) string {
	var b, withFMA strings.Builder
	b.WriteString(either(apart, ownModules, useAssembly+" {\n"))
	for line := range strings.Lines(u.installs.String()) {
		start := strings.Index(line, "=") + 1 // a target may have the name of its kernel
		target, value := line[:start], line[start:]
		words := identifier.FindAllString(value, -1)
		name := words[slices.IndexFunc(words, func(word string) bool { return c.calls[word] != call{} })]
		k := c.calls[name]
		either(k.needsFMA, &withFMA, &b).WriteString(target + strings.Replace(value, name, k.expression, 1))
	}
	if withFMA.Len() > 0 {
		fmt.Fprintf(&b, "if wasmsimd.Fused() {\n%s}\n", &withFMA)
	}
	b.WriteString("}\n")
	for i, signature := range c.signatures {
		fmt.Fprintf(&b, "\n//go:noinline\nfunc caller%d(kernel int) func%s {\nreturn func%[2]s {\n%s\n}\n}\n", i, signature, callStatement(signature))
	}
	return b.String()
}

func callStatement(signature string) string {
	params, result := parseSignature("func" + signature)
	statement := "wasmsimd.Call(kernel"
	for _, p := range params {
		wrapper := "Scalar"
		if p.goType == "unsafe.Pointer" {
			wrapper = "Pointer"
		} else if p.isAddress() {
			wrapper = "Slice"
		}
		statement += fmt.Sprintf(", wasmsimd.%s(%s)", wrapper, p.name)
	}
	if result != "" {
		return fmt.Sprintf("return wasmsimd.Result[%s](%s))", result, statement)
	}
	return statement + ")"
}
