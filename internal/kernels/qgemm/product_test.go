package qgemm

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/testing/fenced"
)

func fencedAtEnd[T any](t testing.TB, n int) []T { return fenced.End(fenced.Slice[T](t, n), n, true) }

// randomWeights returns panels whose bytes come from next, and their values. Each F16
// scale is made a modest number.
func randomWeights(t testing.TB, order quant.Panels, rows int, next func() byte) (panels []byte, values []float32) {
	f := order.Format
	panels, values = fencedAtEnd[byte](t, rows*f.RowBytes(order.Columns)), make([]float32, rows*order.Columns)
	scales := map[quant.Format][]int{quant.Q8_0: {0}, quant.Q4_0: {0}, quant.Q5_0: {0}, quant.Q6_K: {208}}[f]
	if scales == nil {
		scales = []int{0, 2}
	}
	row := make([]byte, f.RowBytes(order.Columns))
	for r := range rows {
		for i := range row {
			row[i] = next()
		}
		for block := 0; block < len(row); block += f.BlockBytes() {
			for _, at := range scales {
				binary.LittleEndian.PutUint16(row[block+at:], binary.LittleEndian.Uint16(row[block+at:])&0x8fff|0x2000)
			}
		}
		order.Put(panels[r/quant.PanelRows*order.BandBytes():], r%quant.PanelRows, row)
		f.Dequantize(values[r*order.Columns:][:order.Columns], row)
	}
	return panels, values
}

func quantized(t testing.TB, rows, columns int, next func() float32) []Run {
	runs, x := fencedAtEnd[Run](t, rows*columns/RunLen), fencedAtEnd[float32](t, columns)
	for r := range rows {
		for i := range x {
			x[i] = next()
		}
		Quantize(runs[r:], rows, x)
	}
	return runs
}

func TestKernelsAreInstalled(t *testing.T) {
	chooseKernels()
	for _, f := range quant.Formats() {
		if has := products[f] != nil; has != (simd.InstructionSet() != "portable") {
			t.Errorf("%v has a kernel: %t, with %s", f, has, simd.InstructionSet())
		}
	}
}

func TestMultiply(t *testing.T) {
	t.Run("", testMultiply)
	if cpu.ARM64.HasASIMDDP {
		cpu.ARM64.HasASIMDDP = false
		defer func() { cpu.ARM64.HasASIMDDP = true }()
		t.Run("without sdot", testMultiply)
	}
}

func testMultiply(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	randomByte, normal := func() byte { return byte(r.Uint32()) }, func() float32 { return float32(r.NormFloat64()) }
	for _, f := range quant.Formats() {
		for _, size := range [][3]int{{1, 1, 1}, {1, 3, 2}, {5, 2, 3}} {
			checkProduct(t, quant.Panels{Format: f, Columns: size[2] * f.BlockLen()}, size[0], size[1]*quant.PanelRows, randomByte, normal)
		}
		// The largest codes, which would overflow 16 bits if too many were summed there.
		for _, code := range []byte{0xff, 0x80, 0x7f, 0} {
			for _, x := range []float32{1, -1} {
				checkProduct(t, quant.Panels{Format: f, Columns: f.BlockLen()}, 2, quant.PanelRows, func() byte { return code }, func() float32 { return x })
			}
		}
	}
}

func checkProduct(t *testing.T, order quant.Panels, m, n int, nextByte func() byte, nextX func() float32) {
	t.Helper()
	const start = 0.5
	k, stride := order.Columns, n+3
	weights, values := randomWeights(t, order, n, nextByte)
	runs, sums := quantized(t, m, k, nextX), fencedAtEnd[float32](t, (m-1)*stride+n)
	for i := range sums {
		sums[i] = start
	}
	Multiply(sums, stride, order, weights, runs, m)
	for i, got := range sums {
		row, col := i/stride, i%stride
		want, magnitude := start, start
		for j := 0; j < k && col < n; j++ {
			run := &runs[j/RunLen*m+row]
			term := float64(values[col*k+j]) * float64(run.Codes[j%RunLen]) * float64(run.Scale)
			want, magnitude = want+term, magnitude+math.Abs(term)
		}
		if !(math.Abs(float64(got)-want) <= 0x1p-21*magnitude) {
			t.Fatalf("%v, %d×%d×%d: sum (%d, %d) is %v, want %v", order.Format, m, n, k, row, col, got, want)
		}
	}
}

func TestDequantize(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, f := range quant.Formats() {
		order := quant.Panels{Format: f, Columns: 2*quant.MaxBlockLen + f.BlockLen()}
		panel, values := randomWeights(t, order, quant.PanelRows, func() byte { return byte(r.Uint32()) })
		for _, lanes := range [][2]int{{0, 8}, {0, 3}, {7, 8}} {
			want := values[lanes[0]*order.Columns : lanes[1]*order.Columns]
			got := fencedAtEnd[float32](t, len(want))
			Dequantize(got, order, panel, lanes[0], new(Scratch))
			for i := range got {
				if math.Float32bits(got[i]) != math.Float32bits(want[i]) {
					t.Fatalf("%v, rows %v: weight %d is %v, want %v", f, lanes, i, got[i], want[i])
				}
			}
		}
	}
}

func TestQuantize(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, magnitude := range []float64{1, 1e-30, 1e37, 1e-40, 0} {
		x, got, want := fencedAtEnd[float32](t, 3*RunLen), fencedAtEnd[Run](t, 5), make([]Run, 5)
		for i := range x {
			x[i] = float32(r.NormFloat64() * magnitude)
		}
		Quantize(got, 2, x)
		quantizeGo(bytesOf(want), len(bytesOf(want[:2])), x)
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("magnitude %v: run %d is %v, and in plain Go %v", magnitude, i, got[i], want[i])
			}
		}
		for i, v := range x {
			run := &got[i/RunLen*2]
			if off := math.Abs(float64(v)/float64(run.Scale) - float64(run.Codes[i%RunLen])); !(off < 0.5001) {
				t.Fatalf("%v became %d·%v", v, run.Codes[i%RunLen], run.Scale)
			}
		}
	}
}

func TestQuantizeSpreadsWhatIsNotFinite(t *testing.T) {
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for at := range RunLen {
			x, runs := make([]float32, RunLen), make([]Run, 1)
			x[at] = float32(v)
			if Quantize(runs, 1, x); !math.IsNaN(float64(runs[0].Scale)) {
				t.Fatalf("%v at %d gave the scale %v", v, at, runs[0].Scale)
			}
		}
	}
}

// BenchmarkMultiply gives terms a nanosecond on one core: with one row from memory, and
// with many from cache.
func BenchmarkMultiply(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, f := range quant.Formats() {
		for _, size := range [][2]int{{1, 1 << 16}, {1, 64}, {32, 64}} {
			b.Run(fmt.Sprintf("%v/%dx%d", f, size[0], size[1]), func(b *testing.B) {
				m, n, order := size[0], size[1], quant.Panels{Format: f, Columns: 1536}
				some, _ := randomWeights(b, order, 64, func() byte { return byte(r.Uint32()) })
				var weights []byte
				for range n / 64 {
					weights = append(weights, some...)
				}
				runs, sums := quantized(b, m, order.Columns, r.Float32), make([]float32, m*(n+16))
				for b.Loop() {
					Multiply(sums, n+16, order, weights, runs, m)
				}
				b.ReportMetric(float64(m*n*order.Columns)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "terms/ns")
			})
		}
	}
}
