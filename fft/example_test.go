package fft_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/ops"
)

// This finds the pitch and the amplitude of a tone.
func Example() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	const rate, samples = 8000, 2000
	phases := s.Mul(s.Arange(dtype.F32, 0, samples, 1), s.Scalar(2*math.Pi*440/rate))
	tone := s.Mul(s.Sin(phases), s.Scalar(3))

	magnitudes := s.Norm(fft.Options{Norm: fft.NormForward}.Real(s, tone), -1)
	hertz := fft.RealFrequencies(s, dtype.F32, samples, 1.0/rate)
	fmt.Printf("%.0f Hz, amplitude %.2f\n", s.IndexSelect(hertz, 0, s.ArgMax(magnitudes, 0)), s.Mul(s.Max(magnitudes), s.Scalar(2)))
	// Output: 440 Hz, amplitude 3.00
}

// The product of two spectra is the spectrum of a convolution. This one multiplies the
// polynomials 1 + 2x + 3x² and 4 + 5x.
func ExampleMul() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	a, b := ops.FromSlice(s, []float64{1, 2, 3}), ops.FromSlice(s, []float64{4, 5})
	n := a.Len() + b.Len() - 1
	padded := fft.Options{Lengths: []int{fft.FastLength(n)}} // so that nothing wraps round
	product := padded.InverseReal(s, fft.Mul(s, padded.Real(s, a), padded.Real(s, b)))
	fmt.Printf("%.0f\n", product.Narrow(0, 0, n))
	// Output: [ 4 13 22 15]
}

func ExampleShortTime() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	sound := s.Normal(dtype.F32, 1, 16000)
	opts := fft.ShortTimeOptions{Size: 400, Hop: 160}
	spectrogram := fft.ShortTime(s, sound, opts)
	again := fft.InverseShortTime(s, spectrogram, sound.Len(), opts)
	fmt.Printf("%v, and back within %.4f\n", spectrogram.Shape(), s.Max(s.Abs(s.Sub(again, sound))))
	// Output: [101 201 2], and back within 0.0000
}
