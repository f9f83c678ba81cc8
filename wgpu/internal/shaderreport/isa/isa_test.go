package isa_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/weftgpu/weft/wgpu/internal/shaderreport/isa"
)

const (
	fma   = "v_fmac_f32_e32 v0, v1, v2"
	fetch = "buffer_load_dwordx4 v[4:7], v3, s[0:3], 0 offen"
	wait  = "s_waitcnt vmcnt(0) lgkmcnt(0)"
)

// listing lays lines out as RADV does.
func listing(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		if !strings.HasSuffix(line, ":") {
			line = "\t" + line + " ; bf8a0000"
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func TestHotLoop(t *testing.T) {
	tests := []struct {
		name string
		code string
		want *isa.Turn
	}{
		{"no loop", listing("BB0:", fma, "s_endpgm"), nil},
		{
			"a fetch that is waited for at once",
			listing("BB0:", fetch, wait, fma, fma, "s_branch BB0"),
			&isa.Turn{Instructions: 5, MultiplyAdds: 2, Fetches: 1},
		},
		{
			"a fetch that is waited for in the next turn",
			listing("BB0:", fma, wait, fetch, fma, fma, "s_branch BB0"),
			&isa.Turn{Instructions: 6, MultiplyAdds: 3, Fetches: 1, Overlap: 3},
		},
		{
			"a wait that leaves the later fetch in flight",
			listing("BB0:", fetch, fma, fetch, "s_waitcnt vmcnt(1)", fma, fma, wait, "s_branch BB0"),
			&isa.Turn{Instructions: 8, MultiplyAdds: 3, Fetches: 2, Overlap: 1},
		},
		{
			"reads of workgroup memory, repeats, and arithmetic on addresses",
			listing("BB0:", "ds_read_b128 v[0:3], v4", "ds_read2_b32 v[0:1], v4 offset1:1", "v_mad_u32_u24 v0, v1, v2, v3", fma) +
				"\t(then repeated 3 times)\n" + listing("s_branch BB0"),
			&isa.Turn{Instructions: 8, MultiplyAdds: 4, SharedReads: map[string]int{"b128": 1, "2xb32": 1}},
		},
		{
			"the heavier of two loops",
			listing("BB0:", fma, fma, "s_cbranch_execnz BB0", "BB1:", fetch, fma, wait, "s_cbranch_execnz BB1"),
			&isa.Turn{Instructions: 3, MultiplyAdds: 2},
		},
		{
			"an inner loop of four turns",
			listing(
				"BB0:", fetch, "s_mov_b32 s4, 0",
				"BB1:", "s_cmp_ge_u32 s4, 16", "s_cbranch_scc1 BB2", fma, "s_add_u32 s4, s4, 4", "s_branch BB1",
				"BB2:", wait, "s_branch BB0"),
			&isa.Turn{Instructions: 2 + 4*5 + 2 + 2, MultiplyAdds: 4, Fetches: 1, Overlap: 4},
		},
		{
			"an inner loop of unknown length, with all the arithmetic",
			listing("BB0:", fetch, wait, "BB1:", fma, "s_cmp_lt_u32 s4, s5", "s_cbranch_scc1 BB1", "s_branch BB0"),
			&isa.Turn{Instructions: 3, MultiplyAdds: 1},
		},
		{
			"an inner loop of unknown length, with half of it",
			listing("BB0:", fma, "BB1:", fma, "s_cmp_lt_u32 s4, s5", "s_cbranch_scc1 BB1", "s_branch BB0"),
			&isa.Turn{Instructions: 5, Approximate: true, MultiplyAdds: 2},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := isa.HotLoop(test.code)
			if got != nil && len(got.SharedReads) == 0 {
				got.SharedReads = nil
			}
			if err != nil || !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %+v and the error %v, want %+v", got, err, test.want)
			}
		})
	}
}

func TestBadListingsAreErrors(t *testing.T) {
	for code, want := range map[string]string{
		"":                              "no machine code",
		listing("BB0:", "s_branch BB7"): "not a label",
	} {
		if _, err := isa.HotLoop(code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave the error %v, want %q", code, err, want)
		}
	}
}
