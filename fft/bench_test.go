package fft_test

import (
	"fmt"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// BenchmarkCPU times what "go run ./bench fft" does not.
func BenchmarkCPU(b *testing.B) {
	s := ops.NewScope(b.Context(), testenv.CPU(b))
	defer s.Close()
	sound := fft.ShortTimeOptions{Size: 400, Hop: 160}
	for _, c := range []struct {
		name  string
		shape []int
		f     function
	}{
		{"Forward", []int{1024, 2}, along(fft.Forward)},
		{"Columns", []int{1024, 1024, 2}, along(fft.Forward, 0)},
		{"InverseReal", []int{4, 256, 129, 2}, along(fft.InverseReal, 1, 2)},
		{"Mul", []int{4, 256, 129, 2}, func(s *ops.Scope, z *tensor.Tensor) *tensor.Tensor { return fft.Mul(s, z, z.Select(0, 0)) }},
		{"ShortTime", []int{480000}, shortTime(sound)},
		{"InverseShortTime", []int{3001, 201, 2}, inverseShortTime(0, sound)},
	} {
		x := noise(s, dtype.F32, c.shape...)
		b.Run(fmt.Sprint(c.name, c.shape), func(b *testing.B) {
			for b.Loop() {
				c.f(s, x).Release()
			}
		})
	}
}
