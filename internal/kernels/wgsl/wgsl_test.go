package wgsl

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	var vars Vars
	vars.Set("N", 2)
	vars.Set("T", "f32")
	vars.Set("FAST", true)
	vars.Set("ROW_SIZE", 8)
	vars.Set("NAMES", []string{"a", "b"})
	for template, want := range map[string]string{
		"load_T(N, NN, ROW_SIZE, n) // T":                                  "load_f32(2, NN, 8, n)",
		"u32(N) + u32(N + 1) + my_u32(1)":                                  "2u + u32(2 + 1) + my_u32(1)",
		"//#for I in N\n//#for J in I + 1\nacc_I_J\n//#end\n//#end":        "acc_0_0\nacc_1_0\nacc_1_1",
		"//#for I, X in NAMES\nX = I\n//#end":                              "a = 0\nb = 1",
		"//#if !FAST\na\n//#elif T == f32 && N > 1\nb\n//#else\nc\n//#end": "b",
		"//#if N != 2 || N <= 1 || N % 2 >= 1\na\n//#else\nb\n//#end":      "b",
		"//#if FAST\n//#let N = N + 1 * 4\nN\n//#end\nN":                   "12\n2",
	} {
		if got, err := Expand(template, vars); err != nil || got != want+"\n" {
			t.Errorf("%s: got %q, %v; want %q", template, got, err, want)
		}
	}
}

func TestExpandNamesMistakes(t *testing.T) {
	for template, want := range map[string]string{
		"//#if true || MISSPELT\n//#end": "MISSPELT",
		"//#if MODE == sum\n//#end":      "MODE",
		"//#if true":                     "no #end",
		"//#end":                         "unexpected",
		"//#for I\n//#end":               "NAME in VALUES",
		"//#let N = 1 / 0":               "cannot apply",
	} {
		if _, err := Expand(template, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", template, err, want)
		}
	}
}

func TestLinkKeepsWhatIsUsedInOrder(t *testing.T) {
	library := NewLibrary(`
alias Word = u32;
const one = 1u;
fn next(x: Word) -> Word { return x + one; }
fn hidden() -> u32 { return 0u; }
fn size() {}
`)
	got := library.Link(`enable f16;
@compute @workgroup_size(1)
fn main() {
  out[0] = next(hidden()) + params.size;
}
fn hidden() -> u32 { return 2u; }
fn unused() {}
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
`)
	want := `enable f16;
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
const one = 1u;
fn next(x: u32) -> u32 { return x + one; }
fn hidden() -> u32 { return 2u; }
@compute @workgroup_size(1)
fn main() {
  out[0] = next(hidden()) + params.size;
}
`
	if got = strings.ReplaceAll(got, "\n\n", "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
