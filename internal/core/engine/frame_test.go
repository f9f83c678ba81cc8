package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

var errFault = errors.New("injected fault")

func TestFramesReleaseAllButTheirResults(t *testing.T) {
	s, _ := newFake(t)
	outside := vector[float32](s, 1, 2)
	results := s.Begin("Outer").Results(4, func(results []*Tensor) error {
		clone(s, part(outside, 1, 1)) // a nested op's result is a temporary
		made := vector[float32](s, 3, 4)
		copy(results, []*Tensor{made, made, part(made, 1, 1), outside})
		return nil
	})
	expectLive(t, s.device, 2)
	for i, want := range [][]float32{{3, 4}, {3, 4}, {4}, {1, 2}} { // each is an owner in its own right
		expect(t, results[i], want...)
		results[i].Release()
	}
	expectLive(t, s.device, 1)
	expect(t, outside, 1, 2)
}

func TestTheOutermostFrameTakesTheBlame(t *testing.T) {
	s, b := newFake(t)
	x := vector[float32](s, 1)
	b.onLaunch = func() error { return errFault }
	y := s.Begin("Outer", slices.Repeat([]*Tensor{x}, 1000)...).Result(func() *Tensor { return apply(s, ir.Neg, x) })
	want := "Outer: injected fault; given " + strings.Repeat("f32[1], ", maxDescribed) + "and 988 more ("
	if !strings.HasPrefix(y.Err().Error(), want) {
		t.Errorf("got %v", y.Err())
	}
	expectError(t, apply(s, ir.Abs, y).Err(), y.Err())
	expectError(t, s.Err(), y.Err())
	expectLive(t, s.device, 1)
}

// The context ends at each point where a write can wait.
func TestWritesThatNeverBeganChangeNothing(t *testing.T) {
	for name, arm := range map[string]func(b *fakeBackend, cancel func()){
		"before the op": func(_ *fakeBackend, cancel func()) { cancel() },
		"while compiling": func(b *fakeBackend, cancel func()) {
			b.onPrepare = func(ctx context.Context, _ *ir.Op) error { cancel(); return ctx.Err() }
		},
		"while queueing": func(b *fakeBackend, cancel func()) {
			b.onLaunch = func() error { cancel(); return backend.NotStarted{Err: context.Canceled} }
		},
	} {
		for _, shared := range []bool{false, true} {
			for _, length := range []int{1, 2} {
				t.Run(name, func(t *testing.T) {
					s, b := newFake(t)
					x := vector[float32](s, 1, 2)
					if shared {
						clone(s, x)
					}
					ended, cancel := request(t, s)
					arm(b, cancel)
					expectError(t, fill(ended, part(x, 0, length), 9), context.Canceled)
					expect(t, x, 1, 2)
					expectLive(t, s.device, 1)
				})
			}
		}
	}
}

func TestWritesToTemporariesAreNoBeginning(t *testing.T) {
	s, _ := newFake(t)
	x := vector[float32](s, 1, 2)
	ended, cancel := request(t, s)
	err := ended.Begin("Outer").Write(func() error {
		negated := apply(ended, ir.Neg, x)
		cancel()
		return assign(ended, x, negated)
	}, x)
	expectError(t, err, context.Canceled)
	expect(t, x, 1, 2)
}

func TestWritesThatBeganFailTheirDestination(t *testing.T) {
	for name, write := range map[string]func(s *Scope, b *fakeBackend, x *Tensor, cancel func()) error{
		"interrupted": func(s *Scope, b *fakeBackend, x *Tensor, cancel func()) error {
			b.onLaunch = func() error { cancel(); return context.Canceled }
			return fill(s, part(x, 0, 1), 1)
		},
		"half done": func(s *Scope, _ *fakeBackend, x *Tensor, cancel func()) error {
			return s.Begin("Outer").Write(func() error {
				must(t, fill(s, part(x, 0, 1), 1))
				cancel()
				return fill(s, part(x, 1, 1), 9)
			}, x)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, b := newFake(t)
			x := vector[float32](s, 1, 2)
			ended, cancel := request(t, s)
			expectError(t, write(ended, b, x, cancel), context.Canceled)
			expectError(t, readError(t, x), context.Canceled)
			must(t, Recover(x))
			expect(t, x, 1, 2)
		})
	}
}

func TestCopyOnWrite(t *testing.T) {
	s, b := newFake(t)
	x := vector[float32](s, 1, 2)
	partly, wholly, failed := clone(s, x), clone(s, x), clone(s, x)
	expectLive(t, s.device, 1)
	must(t, errors.Join(fill(s, part(partly, 0, 1), 7), fill(s, wholly, 8)))
	if len(b.launched) != 3 { // only the partial write needs the old values
		t.Errorf("launched %v", b.launched)
	}
	b.onLaunch = func() error { return errFault }
	expectError(t, fill(s, failed, 9), errFault)
	must(t, Recover(failed))
	expect(t, x, 1, 2)
	expect(t, partly, 7, 2)
	expect(t, wholly, 8, 8)
	expect(t, failed, 1, 2)
	expectLive(t, s.device, 3)
}

func TestChecksRideWithTheNextRead(t *testing.T) {
	s, b := newFake(t)
	x, index := vector[float32](s, 1), vector[int32](s, 9, 10)
	good, bad := checked(s, "Good", x, part(index, 0, 1)), checked(s, "Bad", x, index)
	must(t, Write(index, dtype.I32, make([]byte, 8))) // too late to matter
	dependent := apply(s, ir.Add, good, bad)
	must(t, dependent.Err())
	if expect(t, good, 1); b.transfers != 1 {
		t.Errorf("made %d transfers", b.transfers)
	}
	if err := dependent.Err(); !errors.Is(err, ErrIndex) || !strings.HasPrefix(err.Error(), "Bad: 10 is not below 10") {
		t.Errorf("got %v", err)
	}
}

func TestUnreadSamplesAreBounded(t *testing.T) {
	s, b := newFake(t)
	x := vector[float32](s, 1)
	for range 2*maxPending + 1 {
		x = checked(s, "Op", x, vector[int32](s, 0))
	}
	if n := len(x.lease.storage.checks); n != 1 || b.transfers != 2 {
		t.Errorf("%d checks are carried after %d transfers", n, b.transfers)
	}
}
