package main

import (
	"cmp"
	"strings"
	"testing"

	"github.com/weftgpu/weft/wgpu/internal/shaderreport/isa"
)

func TestFaults(t *testing.T) {
	const (
		entry = "@compute @workgroup_size(1) fn main() {}"
		large = "var<workgroup> w: array<f32, 1024>; @compute @workgroup_size(1) fn main() { w[0] = 1.0; }"
	)
	built := func(b build) result { return result{builds: []build{b}} }
	loop := func(multiplyAdds, overlap int) result {
		return built(build{hot: &isa.Turn{Instructions: 1000, MultiplyAdds: multiplyAdds, Fetches: 4, Overlap: overlap}})
	}
	tests := []struct {
		name   string
		shader shader
		result result
		want   string
	}{
		{name: "a loop at the floor", shader: shader{floor: 80}, result: loop(800, minOverlap)},
		{name: "a loop with no floor", result: loop(1, 0)},
		{name: "a loop under the floor", shader: shader{floor: 80}, result: loop(799, minOverlap), want: "79.9% multiply-adds"},
		{name: "an early wait", shader: shader{floor: 80}, result: loop(900, 3), want: "waited for after 3"},
		{name: "no loop", shader: shader{floor: 80}, result: built(build{}), want: "no loop"},
		{name: "a spill", result: built(build{spills: 2}), want: "2 registers spill"},
		{name: "scratch memory", result: built(build{scratch: 256}), want: "256 bytes of scratch"},
		{name: "a refusal", result: result{refusal: "unknown type"}, want: "unknown type"},
		{name: "a bare array", shader: shader{source: "fn f() -> array<u32, 1> { return array(1u); }" + entry}, want: "bare array"},
		{name: "a large variable", shader: shader{source: large}},
		{name: "a large variable for FXC", shader: shader{source: large, profiles: []profile{{fxc: true}}}, want: "too large for FXC"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			test.shader.source = cmp.Or(test.shader.source, entry)
			got := strings.Join(faults(&test.shader, test.result), "\n")
			if (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
				t.Errorf("got the faults %q, want %q", got, test.want)
			}
		})
	}
}

func TestParseBuild(t *testing.T) {
	const output = "Spilled SGPRs: 1\nSpilled VGPRs: 2\nSGPRs: 48\nVGPRs: 112\nLDS size: 2048\nScratch size: 512\nSubgroups per SIMD: 4\n\nBB0:\n\ts_endpgm\n"
	want := build{family: "vega10", vectorRegisters: 112, scalarRegisters: 48, spills: 3, scratch: 512, workgroupBytes: 2048, waves: 4}
	if got, err := parseBuild("vega10", output); err != nil || got != want {
		t.Errorf("got %+v and the error %v, want %+v", got, err, want)
	}
	// A statistic that a later driver renames must not read as zero.
	renamed := strings.Replace(output, "Scratch size", "Scratch bytes", 1)
	if _, err := parseBuild("vega10", renamed); err == nil || !strings.Contains(err.Error(), "Scratch size") {
		t.Errorf("a missing statistic gave the error %v", err)
	}
}
