//go:build !js

package tuning

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/core/quant"
)

var adapter = backend.Info{Name: "Some\tGPU", API: "vulkan", Driver: "embedded", Version: "1.2"}

func operand(shape ...int) ir.Operand {
	return ir.Operand{Layout: layout.Dense(shape...), DType: dtype.F32}
}

func gemm(m int) *ir.Op {
	return &ir.Op{Kind: ir.Gemm{}, In: []ir.Operand{operand(m, 3), operand(3, 4)}, Out: []ir.Operand{operand(m, 4)}}
}

// cacheFile points the default store at a new file with the given contents.
func cacheFile(t *testing.T, contents string) string {
	dir := t.TempDir()
	t.Setenv("WEFT_CACHE_DIR", dir)
	path := filepath.Join(dir, "tuning")
	if err := os.WriteFile(path, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectWinner(t *testing.T, c *Cache, op *ir.Op, want string) {
	t.Helper()
	if got := c.Winner(op); got != want {
		t.Errorf("the winner is %q, want %q", got, want)
	}
}

// Every later release must read this text as it stands.
const format1 = `weft tuning cache 1
["Some\tGPU" "vulkan" "embedded" "1.2"]	conv stride[1 2] dilation[1 1] pad[0 1] f32[1 1 2 4 4*] f32[1 3 2* 1 1] f32[1 1 3 4 3*]	for conv
["Some\tGPU" "vulkan" "embedded" "1.2"]	gemm f32[2 3*] f32[3 4*] f32[2 4*]	for gemm
["Some\tGPU" "vulkan" "embedded" "1.2"]	matvecs f32[3*] f32[2 3*] f32[2*]	for matvecs
["Some\tGPU" "vulkan" "embedded" "1.2"]	quantized_gemm Q4_0 f32[2 32*] f32[2 4*]	for quantized_gemm
`

func TestFormat1(t *testing.T) {
	window := ir.Window{Stride: [2]int{1, 2}, Dilation: [2]int{1, 1}, Pad: [2]int{0, 1}}
	cacheFile(t, format1)
	for _, op := range []*ir.Op{
		gemm(2),
		{Kind: ir.MatVecs{}, In: []ir.Operand{operand(3), operand(2, 3)}, Out: []ir.Operand{operand(2)}},
		{Kind: ir.QuantizedGemm{Format: quant.Q4_0}, In: []ir.Operand{operand(2, 32), operand(1, 20)}, Out: []ir.Operand{operand(2, 4)}},
		{Kind: ir.Conv{Window: window}, In: []ir.Operand{operand(1, 1, 2, 4, 4), operand(1, 3, 2, 1, 1)}, Out: []ir.Operand{operand(1, 1, 3, 4, 3)}},
	} {
		expectWinner(t, NewCache(nil, adapter), op, "for "+op.Kind.Name())
	}
}

func TestDevicesShareAFileButNotWinners(t *testing.T) {
	t.Setenv("WEFT_CACHE_DIR", filepath.Join(t.TempDir(), "not", "yet"))
	updated := adapter
	updated.Version = "1.3"
	first, second := NewCache(nil, adapter), NewCache(nil, updated)
	expectWinner(t, second, gemm(2), "")
	first.Record(gemm(2), "a")
	second.Record(gemm(5), "b")
	expectWinner(t, NewCache(nil, adapter), gemm(2), "a")
	expectWinner(t, NewCache(nil, updated), gemm(5), "b")
	expectWinner(t, NewCache(nil, updated), gemm(2), "")
}

func TestIdenticalAdaptersShareWinners(t *testing.T) {
	cacheFile(t, format1)
	second := adapter
	second.Name += " #2"
	expectWinner(t, NewCache(nil, second), gemm(2), "for gemm")
}

func TestProcessesKeepEachOthersWinners(t *testing.T) {
	const processes, each, variable = 3, 40, "WEFT_TEST_FIRST_SIZE"
	if first, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		c := NewCache(nil, adapter)
		for i := range each {
			c.Record(gemm(first+i), "a")
		}
		return
	}
	t.Setenv("WEFT_CACHE_DIR", filepath.Join(t.TempDir(), "not yet"))
	var children []*exec.Cmd
	for i := range processes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+strconv.Itoa(1+i*each))
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		children = append(children, child)
	}
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Error(err)
		}
	}
	if winners, err := NewCache(nil, adapter).load(); err != nil || len(winners) != processes*each {
		t.Errorf("%d of %d winners were kept, with the error %v", len(winners), processes*each, err)
	}
}

func TestCorruptCacheIsReplaced(t *testing.T) {
	for _, contents := range []string{"", "\x00\xff\n\t\t", `{"json": true}`, format1[:70]} {
		cacheFile(t, contents)
		c := NewCache(nil, adapter)
		expectWinner(t, c, gemm(2), "")
		c.Record(gemm(2), "a")
		expectWinner(t, NewCache(nil, adapter), gemm(2), "a")
	}
}

func TestCacheThatCannotBeWrittenIsLeftAlone(t *testing.T) {
	const later = "weft tuning cache 2\nwho knows\n"
	path := cacheFile(t, later)
	for _, dir := range []string{filepath.Dir(path), path} {
		t.Setenv("WEFT_CACHE_DIR", dir)
		c := NewCache(nil, adapter)
		c.Record(gemm(2), "a")
		expectWinner(t, c, gemm(2), "a")
		if data, _ := os.ReadFile(path); string(data) != later || len(c.Notices()) != 1 {
			t.Errorf("the file holds %q, with notices %q", data, c.Notices())
		}
	}
}
