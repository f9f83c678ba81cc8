package fxc_test

import (
	"strings"
	"testing"

	"github.com/gogpu/naga"
	"github.com/gogpu/naga/ir"

	"github.com/weftgpu/weft/wgpu/internal/shaderreport/fxc"
)

func TestChecks(t *testing.T) {
	tests := []struct {
		name         string
		check        func(*ir.Module) error
		declarations string
		body         string
		want         string // in the error, if there should be one
	}{
		{
			"an array", fxc.CheckResults,
			"fn pair() -> array<u32, 2> { return array(1u, 2u); }", "let p = pair();", "returned by pair",
		},
		{
			"an array through an alias", fxc.CheckResults,
			"alias Pair = array<u32, 2>; fn pair() -> Pair { return array(1u, 2u); }", "let p = pair();", "returned by pair",
		},
		{
			"an array in a struct", fxc.CheckResults,
			"struct Pair { both: array<u32, 2> } fn pair() -> Pair { return Pair(); } fn idle() {}", "let p = pair(); idle();", "",
		},
		{
			"one large variable", fxc.CheckWorkgroupMemory,
			"var<workgroup> a: array<array<vec4<f32>, 8>, 16>;", "a[0][0].x = 1.0;", "a has 2048 bytes",
		},
		{
			"two middling variables", fxc.CheckWorkgroupMemory,
			"var<workgroup> a: array<u32, 256>; var<workgroup> b: array<u32, 256>;", "a[0] = b[0];", "b has 1024 bytes",
		},
		{
			"as much memory in small variables", fxc.CheckWorkgroupMemory,
			"alias A = array<u32, 128>; var<workgroup> a: A; var<workgroup> b: A; var<workgroup> c: A; var<workgroup> d: A;",
			"a[0] = b[0] + c[0] + d[0];", "",
		},
		{
			"a large private variable", fxc.CheckWorkgroupMemory,
			"var<private> a: array<u32, 4096>;", "a[0] = 1u;", "",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			source := test.declarations + " @compute @workgroup_size(1) fn main() { " + test.body + " }"
			tree, err := naga.Parse(source)
			if err != nil {
				t.Fatal(err)
			}
			module, err := naga.LowerWithSource(tree, source)
			if err != nil {
				t.Fatal(err)
			}
			err = test.check(module)
			if (err != nil) != (test.want != "") || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("got the error %v, want %q", err, test.want)
			}
		})
	}
}
