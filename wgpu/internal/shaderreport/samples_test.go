package main

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/shaders"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// notDefault lists the kernels that are no GPU's default.
var notDefault = []string{"gemm_naive", "gemm_subgroup", "gemm_tiled"}

func TestSamplesReachEveryKernel(t *testing.T) {
	var keys strings.Builder // a key names each of its shader's templates, before a line break
	for _, s := range samples() {
		if s.source != nil {
			continue
		}
		for _, p := range profiles {
			if lowered, err := plan.Lower(&s.op, s.caps(p, drivers[len(drivers)-1])); err == nil {
				for _, d := range lowered.Dispatches {
					fmt.Fprint(&keys, d.Shader.Key)
				}
			}
		}
	}
	files, err := fs.Glob(shaders.FS, "*.wgsl")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"factor", "staged_factor", "matvec", "dequantize"} {
		if !strings.Contains(keys.String(), "quantized/"+name+"\n") {
			t.Errorf("no sample runs quantized/%s.wgsl", name)
		}
	}
	for _, file := range files {
		template, err := shaders.FS.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(file, ".wgsl")
		if strings.Contains(string(template), "@compute") && !slices.Contains(notDefault, name) && !strings.Contains(keys.String(), name+"\n") {
			t.Errorf("no sample runs shaders/%s; add one to samples.go", file)
		}
	}
}

// These rules need none of the report's tools, so plain tests hold them too.
func TestSamplesSuitDirect3D(t *testing.T) {
	for _, s := range samples() {
		planned, err := shadersOf(s, profiles, drivers[:1])
		if err != nil {
			t.Fatal(err)
		}
		for _, shader := range planned {
			for _, fault := range direct3DFaults(shader) {
				t.Errorf("%s: %s", shader.file, fault)
			}
		}
	}
}
