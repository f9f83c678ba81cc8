package isa

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// scalars holds the scalar registers whose values are known, by name. It does
// just enough constant propagation to follow a loop's counter.
type scalars map[string]uint32

// scc is the scalar condition code, which comparisons set and branches test.
const scc = "scc"

// arithmetic holds the instructions that move a counter.
var arithmetic = map[string]func(a, b uint32) uint32{
	"s_add_u32":  func(a, b uint32) uint32 { return a + b },
	"s_add_i32":  func(a, b uint32) uint32 { return a + b },
	"s_sub_u32":  func(a, b uint32) uint32 { return a - b },
	"s_sub_i32":  func(a, b uint32) uint32 { return a - b },
	"s_lshl_b32": func(a, b uint32) uint32 { return a << (b % 32) },
	"s_lshr_b32": func(a, b uint32) uint32 { return a >> (b % 32) },
}

// execute applies an instruction. What it cannot compute becomes unknown.
func (s scalars) execute(in *instruction) {
	name, value, known := s.result(in)
	s.forget([]instruction{*in})
	if known {
		s[name] = value
	}
	if in.op == "s_mov_b64" { // the compiler starts two counters at once with this
		bits, err := strconv.ParseInt(in.args[1], 0, 64)
		if pair := registers(in.args[0]); err == nil && len(pair) == 2 {
			s[pair[0]], s[pair[1]] = uint32(bits), uint32(bits>>32)
		}
	}
}

// registers lists those that an argument such as s4 or s[4:7] names.
func registers(arg string) []string {
	var low, high int
	if !strings.HasPrefix(arg, "s[") || !scans(arg, "s[%d:%d]", &low, &high) {
		return []string{arg}
	}
	var names []string
	for r := low; r <= high; r++ {
		names = append(names, fmt.Sprint("s", r))
	}
	return names
}

// result returns the register that an instruction sets, and its value if known.
func (s scalars) result(in *instruction) (name string, value uint32, known bool) {
	if !in.is("s_") || len(in.args) < 2 {
		return "", 0, false
	}
	a, knowsA := s.value(in.args[len(in.args)-2])
	b, knowsB := s.value(in.args[len(in.args)-1])
	if in.is("s_movk_i32", "s_addk_i32") || in.is("s_cmpk_") && strings.HasSuffix(in.op, "i32") {
		b = uint32(int16(b)) // their constants have 16 bits and a sign
	}
	switch apply := arithmetic[in.op]; {
	case in.is("s_mov_b32", "s_movk_i32"):
		return in.args[0], b, knowsB
	case in.is("s_addk_i32"):
		return in.args[0], a + b, knowsA && knowsB
	case apply != nil:
		return in.args[0], apply(a, b), knowsA && knowsB
	case in.is("s_cmp") && strings.HasSuffix(in.op, "32"):
		return scc, compare(in.op, a, b), knowsA && knowsB
	default:
		return "", 0, false
	}
}

// compare returns the condition code of an instruction such as s_cmp_ge_u32.
func compare(op string, a, b uint32) uint32 {
	order := cmp.Compare(a, b)
	if strings.HasSuffix(op, "i32") {
		order = cmp.Compare(int32(a), int32(b))
	}
	relations := [...]string{"lt le lg", "eq le ge", "gt ge lg"}[order+1]
	if strings.Contains(relations, strings.Split(op, "_")[2]) {
		return 1
	}
	return 0
}

// value returns the value of a constant or of a known register.
func (s scalars) value(arg string) (uint32, bool) {
	if n, err := strconv.ParseInt(arg, 0, 64); err == nil {
		return uint32(n), true
	}
	value, known := s[arg]
	return value, known
}

// forget makes unknown whatever some instructions may write.
func (s scalars) forget(code []instruction) {
	for i := range code {
		in := &code[i]
		if in.is("s_") && !in.is("s_mov", "s_cselect", "s_load", "s_buffer_load", "s_waitcnt", "s_nop") {
			delete(s, scc)
		}
		if len(in.args) == 0 || in.is("s_cmp") {
			continue
		}
		for _, name := range registers(in.args[0]) {
			delete(s, name)
		}
	}
}

// takes reports whether a branch on the condition code is taken, if that is known.
func (s scalars) takes(in *instruction) (taken, known bool) {
	condition, known := s[scc]
	return in.op == "s_cbranch_scc1" == (condition == 1), known && in.is("s_cbranch_scc")
}
