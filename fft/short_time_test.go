package fft_test

import (
	"fmt"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

func TestInverseShortTimeGivesBackTheSignal(t *testing.T) {
	s := scopeOn(t, testenv.CPU(t))
	for _, opts := range []fft.ShortTimeOptions{
		{},
		{Size: 400, Hop: 160},
		{Size: 1, Window: fft.Rectangular},
		{Size: 33, Hop: 1, Window: fft.Blackman, Edges: fft.EdgesZero},
		{Size: 64, Hop: 8, WindowSize: 40, Window: fft.Kaiser(4), Norm: fft.NormForward},
		{Size: 100, Hop: 100, Window: fft.Rectangular, Edges: fft.EdgesNone},
		{Size: 990, Hop: 2, Window: fft.Hamming, Edges: fft.EdgesNone},
		{Size: 4096},
	} {
		for _, shape := range [][]int{{1000}, {2, 1, 1000}, {0, 1000}} {
			x := noise(s, dtype.F64, shape...)
			wantClose(t, fmt.Sprintf("%+v on %v", opts, shape), fft.InverseShortTime(s, fft.ShortTime(s, x, opts), 1000, opts), read(t, x), 64)
		}
	}
}
