// Package isa measures the hot loop in a listing of AMD GPU machine code.
//
// The measures are static. They follow the listing from top to bottom, so both
// sides of every branch count, as they do for a wave whose threads disagree.
package isa

import (
	"fmt"
	"strings"
)

// An instruction is one line of a listing, such as "s_add_u32 s4, s4, 16".
type instruction struct {
	op     string
	args   []string
	target int // the index that a branch goes to, or -1
}

// parse reads a listing as RADV prints it: labels in the first column, indented
// instructions, and encodings after a semicolon.
func parse(listing string) ([]instruction, error) {
	var code []instruction
	labels := map[string]int{}
	for line := range strings.Lines(listing) {
		line, _, _ = strings.Cut(line, ";")
		fields := strings.Fields(strings.ReplaceAll(line, ",", " "))
		var repeats int
		switch {
		case len(fields) == 0:
		case line[0] != '\t' && line[0] != ' ':
			labels[strings.TrimSuffix(fields[0], ":")] = len(code)
		case len(code) > 0 && scans(line, " (then repeated %d times)", &repeats):
			for range repeats {
				code = append(code, code[len(code)-1])
			}
		default:
			code = append(code, instruction{op: fields[0], args: fields[1:], target: -1})
		}
	}
	if len(code) == 0 {
		return nil, fmt.Errorf("no machine code in %.80q", listing)
	}
	for i := range code {
		if in := &code[i]; in.is("s_branch", "s_cbranch") {
			var found bool
			if in.target, found = labels[strings.Join(in.args, " ")]; !found {
				return nil, fmt.Errorf("%s goes to %q, which is not a label", in.op, in.args)
			}
		}
	}
	return code, nil
}

func scans(text, format string, values ...any) bool {
	_, err := fmt.Sscanf(text, format, values...)
	return err == nil
}

// is reports whether the instruction's name starts with one of the prefixes.
func (in *instruction) is(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(in.op, prefix) {
			return true
		}
	}
	return false
}

// isMultiplyAdd holds for those of floats, and for dot products. Those of
// integers are left out, since they mostly compute addresses.
func (in *instruction) isMultiplyAdd() bool {
	return in.is("v_fma", "v_pk_fma", "v_dot", "v_mac_f", "v_mad_f", "v_madak_f", "v_madmk_f", "v_mad_mix")
}

// isFetch holds for a load from a buffer into vector registers.
func (in *instruction) isFetch() bool { return in.is("buffer_load", "global_load", "flat_load") }

// sharedRead returns the width of a read of workgroup memory, such as "b128",
// or "2xb32" for one that reads at two addresses.
func (in *instruction) sharedRead() (width string, ok bool) {
	if !in.is("ds_read") {
		return "", false
	}
	name, width, _ := strings.Cut(strings.TrimPrefix(in.op, "ds_"), "_")
	if strings.HasPrefix(name, "read2") {
		width = "2x" + width
	}
	return width, true
}

// fetchesLeft returns how many fetches a wait for them leaves in flight.
func (in *instruction) fetchesLeft() (count int, ok bool) {
	if in.op == "s_waitcnt" {
		for _, arg := range in.args {
			if scans(arg, "vmcnt(%d)", &count) {
				return count, true
			}
		}
	}
	return 0, false
}
