package quant_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/weftgpu/weft/internal/core/quant"
)

func TestPlanesKeepEveryBitInLittleMoreRoom(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, f := range quant.Formats() {
		for _, blocks := range []int{1, 2, 3, 18} {
			order := quant.Planes{Format: f, Columns: blocks * f.BlockLen()}
			size := f.RowBytes(order.Columns)
			if got := order.BandBytes() / quant.PlaneRows; got > max(size+2, size*103/100) {
				t.Errorf("%v: a row of %d bytes takes %d", f, size, got)
			}
			rows, got := make([]byte, quant.PlaneRows*size), make([]byte, size)
			_, _ = random.Read(rows) // it never fails
			band := quant.Arrange(order, rows, quant.PlaneRows)
			for place := range quant.PlaneRows {
				if order.Get(band, place, got); !bytes.Equal(got, rows[place*size:][:size]) {
					t.Errorf("%v: row %d of %d blocks changed", f, place, blocks)
				}
			}
		}
	}
}

func BenchmarkPlanesPut(b *testing.B) {
	for _, f := range quant.Formats() {
		b.Run(f.String(), func(b *testing.B) {
			order := quant.Planes{Format: f, Columns: 4096}
			band, row := make([]byte, order.BandBytes()), make([]byte, f.RowBytes(order.Columns))
			b.SetBytes(int64(len(row)))
			for b.Loop() {
				order.Put(band, 0, row)
			}
		})
	}
}
