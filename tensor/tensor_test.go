package tensor_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func upload[T dtype.Element](t *testing.T, dev *tensor.Device, data []T, shape ...int) *tensor.Tensor {
	t.Helper()
	x, err := tensor.FromSlice(dev, data, shape...)
	must(t, err)
	t.Cleanup(x.Release)
	return x
}

func expect[T dtype.Element](t *testing.T, x *tensor.Tensor, want ...T) {
	t.Helper()
	if got, err := tensor.Read[T](t.Context(), x); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func expectError(t *testing.T, err, cause error) {
	t.Helper()
	if !errors.Is(err, cause) {
		t.Fatalf("got error %v, want %v", err, cause)
	}
}

func readError(t *testing.T, x *tensor.Tensor) error {
	_, err := tensor.Read[float32](t.Context(), x)
	return err
}

func TestTransfers(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		data := []int8{1, 2, 3, 4, 5, 6, 7, 8, 9}
		x := upload(t, dev, data, 3, 3)
		data[0] = 0
		expect[int8](t, x.T(), 1, 4, 7, 2, 5, 8, 3, 6, 9)
		expect[int8](t, x.Select(0, 1), 4, 5, 6)

		must(t, tensor.Write(x.Select(1, 1).Slice(0, -1, math.MinInt, -1), []int8{-1, -2, -3}))
		must(t, tensor.ReadInto(t.Context(), x, data))
		if want := []int8{1, -3, 3, 4, -2, 6, 7, -1, 9}; !slices.Equal(data, want) {
			t.Fatalf("got %v, want %v", data, want)
		}

		for _, target := range []*tensor.Device{dev, testenv.CPU(t)} {
			y, err := tensor.To(t.Context(), x.Narrow(1, 0, 1), target)
			must(t, err)
			expect[int8](t, y, 1, 4, 7)
			y.Release()
		}
		expect[float32](t, upload(t, dev, []float32{}, 2, 0))
	})
}

func TestMismatchedHostData(t *testing.T) {
	dev := testenv.CPU(t)
	_, err := tensor.FromSlice(dev, []float32{1, 2, 3}, 2, 2)
	expectError(t, err, tensor.ErrShape)
	x := upload(t, dev, []int32{1, 2})
	expectError(t, readError(t, x), tensor.ErrDType)
	expectError(t, tensor.ReadInto(t.Context(), x, make([]int32, 3)), tensor.ErrShape)
	expect[int32](t, x, 1, 2)
	_, err = tensor.Read[int32](t.Context(), x.BroadcastTo(1<<50, 2))
	expectError(t, err, tensor.ErrOutOfMemory)
}

func TestFailedWriteFailsItsDestinationUntilOverwritten(t *testing.T) {
	x := upload(t, testenv.CPU(t), []float32{1, 2})
	expectError(t, tensor.Write(x, []float32{3}), tensor.ErrShape)
	expectError(t, readError(t, x), tensor.ErrShape)
	expectError(t, tensor.Write(x.Narrow(0, 0, 1), []float32{3}), tensor.ErrShape)
	must(t, tensor.Write(x, []float32{3, 4}))
	expect[float32](t, x, 3, 4)
}

func TestViewErrorsNameTheOpAndTheLine(t *testing.T) {
	x := upload(t, testenv.CPU(t), make([]float32, 6), 2, 3)
	bad := x.T().View(6).Unsqueeze(0).T()
	expectError(t, bad.Err(), tensor.ErrShape)
	want := regexp.MustCompile(`^View: this view of shape \[3 2\] needs a copy to become \[6\]: use Reshape \(tensor_test.go:\d+\)$`)
	if text := readError(t, bad).Error(); !want.MatchString(text) {
		t.Errorf("got %q", text)
	}
	if bad.Dim(0) != 0 || bad.Len() != 0 || len(bad.Shape()) != 0 {
		t.Errorf("a failed tensor has shape %v", bad.Shape())
	}
}

func TestUseAfterReleaseOrClose(t *testing.T) {
	dev := testenv.CPU(t)
	x, y := upload(t, dev, []float32{1, 2}), upload(t, dev, []float32{3})
	view := x.Narrow(0, 1, 1)
	view.Release()
	expect[float32](t, view, 2)
	x.Release()
	x.Release()
	expectError(t, readError(t, view), tensor.ErrReleased)
	expectError(t, tensor.Write(x, []float32{1, 2}), tensor.ErrReleased)

	must(t, errors.Join(dev.Close(), dev.Close()))
	expectError(t, readError(t, y), tensor.ErrClosed)
	expectError(t, dev.Sync(t.Context()), tensor.ErrClosed)
	_, err := tensor.FromSlice(dev, []float32{1})
	expectError(t, err, tensor.ErrClosed)
}

func TestNilAndZeroValues(t *testing.T) {
	for _, x := range []*tensor.Tensor{nil, {}} {
		x.Release()
		expectError(t, x.T().Select(0, 0).Err(), tensor.ErrArgument)
		expectError(t, readError(t, x), tensor.ErrArgument)
		expectError(t, tensor.Write(x, []float32{1}), tensor.ErrArgument)
	}
	for _, dev := range []*tensor.Device{nil, {}} {
		_, err := tensor.FromSlice(dev, []float32{1})
		expectError(t, err, tensor.ErrArgument)
		expectError(t, dev.Sync(t.Context()), tensor.ErrArgument)
		must(t, dev.Close())
	}
}

func TestCancelledReadHarmsNothing(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		x := upload(t, dev, []float32{1, 2})
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := tensor.Read[float32](ctx, x)
		expectError(t, err, context.Canceled)
		expect[float32](t, x, 1, 2)
	})
}

func TestProfile(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := ops.NewScope(t.Context(), dev)
		defer s.Close()
		x := s.Ones(dtype.F32, 64, 64)
		must(t, dev.StartProfile(t.Context()))
		s.Exp(s.Exp(x))
		profile, err := dev.StopProfile(t.Context())
		must(t, err)
		if len(profile.Spans) != 2 || !strings.Contains(profile.String(), "100.0%") {
			t.Fatalf("got\n%v", profile)
		}

		profile.Spans[0].Kernel = "a \"name\"\\\n"
		var text strings.Builder
		must(t, profile.WriteTrace(&text))
		var trace struct{ TraceEvents []struct{ Name string } }
		must(t, json.Unmarshal([]byte(text.String()), &trace))
		if len(trace.TraceEvents) != 2 || trace.TraceEvents[0].Name != profile.Spans[0].Kernel {
			t.Fatalf("got %s", text.String())
		}
	})
}
