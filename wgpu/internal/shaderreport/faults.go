package main

import (
	"fmt"

	"github.com/gogpu/naga"

	"github.com/weftgpu/weft/wgpu/internal/shaderreport/fxc"
)

// minOverlap is how many multiply-adds must come between a fetch and the wait
// for it. A GCN wave takes 512 cycles over these, about the latency of memory.
const minOverlap = 128

// faults lists the rules that a shader breaks.
func faults(s *shader, r result) []string {
	found := direct3DFaults(s)
	if r.refusal != "" {
		found = append(found, "naga refuses it: "+r.refusal)
	}
	for _, b := range r.builds {
		for _, fault := range b.faults(s.floor) {
			found = append(found, b.family+": "+fault)
		}
	}
	return found
}

func (b *build) faults(floor int) []string {
	var found []string
	note := func(broken bool, format string, args ...any) {
		if broken {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	note(b.spills > 0, "%d registers spill", b.spills)
	note(b.scratch > 0, "it takes %d bytes of scratch memory", b.scratch)
	note(floor > 0 && b.hot == nil, "it has no loop")
	if hot := b.hot; floor > 0 && hot != nil {
		note(hot.Share() < float64(floor), "the hot loop is %.1f%% multiply-adds, under %d%%", hot.Share(), floor)
		note(hot.Fetches > 0 && hot.Overlap < minOverlap, "a fetch is waited for after %d multiply-adds, under %d", hot.Overlap, minOverlap)
	}
	return found
}

// direct3DFaults lists the rules of package fxc that a shader breaks.
func direct3DFaults(s *shader) []string {
	tree, err := naga.Parse(s.source)
	if err != nil {
		return []string{err.Error()}
	}
	module, err := naga.LowerWithSource(tree, s.source)
	if err != nil {
		return []string{err.Error()}
	}
	var found []string
	if err := fxc.CheckResults(module); err != nil {
		found = append(found, err.Error())
	}
	if err := fxc.CheckWorkgroupMemory(module); s.goesToFXC() && err != nil {
		found = append(found, err.Error())
	}
	return found
}
