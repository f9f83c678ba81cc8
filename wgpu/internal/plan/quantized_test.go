package plan_test

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// Tuning caches store these names, so none may ever go.
var quantizedNames = []string{
	"matvec-8x1024", "matvec-4x1024", "matvec-16x256", "matvec-8x512-by4", "matvec-16x16", "matvec-4x16", "naive",
	"shared-128x128", "shared-64x64", "shared-32x32", "subgroup-32x64", "tiled",
	"register-16x16", "register-8x8", "register-4x16", "register-16x4", "register-4x4",
}

func bandsOf(order quant.Order, rows int) ir.Operand {
	return dense(dtype.U32, intmath.CeilDiv(rows, order.BandRows()), order.BandBytes()/4)
}

// quantized adds a matrix, at an offset, whose bands fit the smallest binding. It returns its blocks.
func (s *sample) quantized(f quant.Format, rows, columns int) []byte {
	blocks, order := make([]byte, rows*f.RowBytes(columns)), quant.Planes{Format: f, Columns: columns}
	f.Sample(blocks, s.Uint64)
	bands := bandsOf(order, rows)
	bands.Offset = pick(s, 0, 68)
	s.op.In = append(s.op.In, bands)
	s.buffers = append(s.buffers, append(make([]byte, 4*bands.Offset), quant.Arrange(order, blocks, rows)...))
	return blocks
}

func (s *sample) blockFormat() (f quant.Format, columns int) {
	f = pick(s, quant.Formats()...)
	return f, intmath.RoundUp(pick(s, 32, 96, 288, 768), f.BlockLen())
}

// onCPU returns a copy of the sample that stands for it on the CPU, with another i'th input.
func (s *sample) onCPU(i int, o ir.Operand, contents []byte) *sample {
	twin := &sample{op: s.op, buffers: slices.Clone(s.buffers)}
	twin.op.In = slices.Clone(s.op.In)
	twin.op.In[i], twin.buffers[i] = o, contents
	return twin
}

// drawQuantizedGemm has the CPU multiply by the dequantised matrix, so that it rounds nothing.
func (s *sample) drawQuantizedGemm() {
	f, k := s.blockFormat()
	sides := s.sides(2, 300_000/k)
	m, n := min(sides[0], 130), sides[1] // four columns of a transposed output fit the smallest binding
	s.op.Kind = ir.QuantizedGemm{Format: f}
	s.in(dtype.F32, []int{m, k}, s.tiny)
	weights := make([]float32, n*k)
	f.Dequantize(weights, s.quantized(f, n, k))
	s.epilogue([]int{m, n})
	s.force(quantizedNames)

	var contents []byte
	for _, w := range weights {
		contents = binary.LittleEndian.AppendUint32(contents, math.Float32bits(w))
	}
	s.twin = s.onCPU(1, transposed(dtype.F32, k, n), contents)
	s.twin.op.Kind = ir.Gemm{}
}

func (s *sample) drawDequantize() {
	f, columns := s.blockFormat()
	rows := s.sides(1, 70)[0]
	s.op.Kind = ir.Dequantize{Format: f, Rows: rows}
	blocks, count := s.quantized(f, rows, columns), rows
	if s.coin() {
		count = s.sides(1, 20)[0]
		s.in(dtype.I32, []int{count}, func() int { return s.IntN(rows) })
	}
	s.op.Out = operands(s.operand(dtype.F32, layout.Dense(count, columns), s.small))
	order := quant.Panels{Format: f, Columns: columns}
	s.twin = s.onCPU(0, bandsOf(order, rows), quant.Arrange(order, blocks, rows))
}

func quantizedLinear(f quant.Format, m, n, k int) *ir.Op {
	op := linear(m, n, k)
	op.Kind, op.In[1] = ir.QuantizedGemm{Format: f}, bandsOf(quant.Planes{Format: f, Columns: k}, n)
	return op
}

// A small model's speed is mostly that of its dispatches.
func TestATokenTakesOneDispatchForEachProduct(t *testing.T) {
	for _, class := range classes {
		for _, caps := range []plan.Caps{plainCaps(class), richCaps(class)} {
			for _, shape := range [][2]int{{192, 576}, {576, 576}, {960, 576}, {3072, 576}, {576, 1536}, {49152, 576}, {4096, 4096}} {
				p := mustLower(t, quantizedLinear(quant.Q8_0, 1, shape[0], shape[1]), caps)
				if name := p.Dispatches[0].Shader.Name; len(p.Dispatches) != 1 || !strings.Contains(name, "matvec") {
					t.Errorf("%v on a %s takes %d dispatches of %s", shape, class, len(p.Dispatches), name)
				}
			}
		}
	}
}

func TestLargeQuantizedMatricesKeepWithinLimits(t *testing.T) {
	const vocabulary, width = 151_936, 8192 // 1.3 GB
	bands := bandsOf(quant.Planes{Format: quant.Q8_0, Columns: width}, vocabulary)
	table := ir.Dequantize{Format: quant.Q8_0, Rows: vocabulary}
	for _, class := range classes {
		for _, op := range []*ir.Op{
			quantizedLinear(quant.Q8_0, 1, vocabulary, width),
			quantizedLinear(quant.Q6_K, 128, 28_672, width),
			quantizedLinear(quant.Q4_0, 2, 5, 1<<24),
			{Kind: table, In: operands(bands), Out: operands(dense(dtype.F32, vocabulary, width))},
		} {
			mustLower(t, op, plainCaps(class))
		}
		lookUp := &ir.Op{Kind: table, In: operands(bands, dense(dtype.I32, 128)), Out: operands(dense(dtype.F32, 128, width))}
		if p := mustLower(t, lookUp, plainCaps(class)); len(p.Dispatches) > 16 {
			t.Errorf("a look-up on a %s takes %d dispatches", class, len(p.Dispatches))
		}
	}
}

func TestABandPastABindingIsRefused(t *testing.T) {
	if _, err := plan.Lower(quantizedLinear(quant.Q8_0, 1, 4, 1024), crampedCaps(backend.Discrete)); !errors.Is(err, backend.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
