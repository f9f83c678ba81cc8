package llm_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/tensor"
)

// someTokens returns ids that every tiny model has.
func someTokens(n int) []int32 {
	ids := make([]int32, n)
	for i := range ids {
		ids[i] = int32(5 + i*i%23)
	}
	return ids
}

func TestTheCacheGrowsWithOneRecordingForEachSize(t *testing.T) {
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		m, ids := load(t, dev, tinyFiles(t, "qwen2"), llm.Options{}), someTokens(600)
		want := logitsAfter(t, newDecoder(t, m), ids...)
		for range 2 { // the second decoder finds all the recordings made
			d := newDecoder(t, m)
			var got []float32
			for _, n := range []int{250, 1, 1, 4, 1, 1, 253, 1, 1, 3, 83, 1} { // across 256 and 512
				got = logitsAfter(t, d, ids[d.Len():][:n]...)
			}
			wantClose(t, "the logits", got, want, cacheError)
			if m.Recordings() != 3 {
				t.Errorf("there are %d recordings, want one for each of 256, 512 and 600 tokens", m.Recordings())
			}
		}
	})
}

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func endingAfter(t *testing.T, checks int) *countdown {
	c := new(countdown)
	c.Context, c.cancel = context.WithCancel(t.Context())
	c.left.Store(int64(checks))
	return c
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestAnInterruptionAnywhereLeavesTheSequence(t *testing.T) {
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		m, ids := load(t, dev, tinyFiles(t, "llama2"), llm.Options{}), someTokens(12)
		m.SetChunk(4)
		for _, known := range []int{3, 11} { // so that the rest is chunks, or one compiled step
			d := newDecoder(t, m)
			logitsAfter(t, d, ids[:known]...)
			want := logitsAfter(t, d, ids[known:]...)
			for checks := 0; ; checks += 1 + checks/16 {
				d.Truncate(known)
				_, err := d.Append(endingAfter(t, checks), slices.Repeat([]int32{7}, len(ids)-known)...)
				if err == nil {
					break
				}
				if !errors.Is(err, context.Canceled) || err.Error() != context.Canceled.Error() || d.Len() != known {
					t.Fatalf("after %d checks: got %v, and %d tokens", checks, err, d.Len())
				}
				wantClose(t, "the logits", logitsAfter(t, d, ids[known:]...), want, 0)
			}
		}
	})
}

func TestAnInterruptionWhileTheCacheGrowsLeavesTheSequence(t *testing.T) {
	m, ids := loadTiny(t, "mistral"), someTokens(300)
	for checks := range 12 {
		d := newDecoder(t, m)
		logitsAfter(t, d, ids[:20]...)
		want := logitsAfter(t, d, ids[20])
		d.Truncate(20)
		_, err := d.Append(endingAfter(t, checks), ids[20:]...)
		wantError(t, err, context.Canceled, "")
		wantClose(t, "the logits", logitsAfter(t, d, ids[20]), want, cacheError)
	}
}

func TestClosingTheModelInTheMiddleOfACall(t *testing.T) {
	dev := testenv.CPU(t)
	m := load(t, dev, tinyFiles(t, "llama2"), llm.Options{})
	d, ctx := m.NewDecoder(), endingAfter(t, 0)
	ctx.cancel = sync.OnceFunc(m.Close) // just after the call has found the model open
	_, err := d.Append(ctx, someTokens(12)...)
	wantError(t, err, tensor.ErrClosed, "")
	if d.Close(); dev.Memory().Live != 0 {
		t.Errorf("%d bytes are left", dev.Memory().Live)
	}
}

func TestGoroutinesShareOneCopyOfTheWeights(t *testing.T) {
	dev, r := testenv.CPU(t), tinyReference(t, "qwen3")
	m := load(t, dev, tinyFiles(t, r.Model), llm.Options{})
	weights := dev.Memory().Live
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { r.checkGreedy(t, m, 12) })
	}
	all.Wait()
	if live := dev.Memory().Live; live != weights {
		t.Errorf("%d bytes are in use, and the weights take %d", live, weights)
	}
	if m.Close(); dev.Memory().Live != 0 {
		t.Errorf("%d bytes are left", dev.Memory().Live)
	}
}

func TestDecoderRefusals(t *testing.T) {
	m := load(t, testenv.CPU(t), tinyFiles(t, "llama2"), llm.Options{ContextLength: 5})
	d, closed := newDecoder(t, m), newDecoder(t, m)
	closed.Close()
	appending := func(d *llm.Decoder, tokens ...int32) error {
		_, err := d.Append(t.Context(), tokens...)
		return err
	}
	wantError(t, appending(d), tensor.ErrArgument, "no tokens")
	wantError(t, appending(d, 1, -1), tensor.ErrArgument, "the token -1")
	wantError(t, appending(d, 41), tensor.ErrArgument, "the token 41 is not among the model's 41")
	wantError(t, appending(d, someTokens(6)...), llm.ErrTooLong, "it has 6 tokens, and the model's context holds 5")
	wantError(t, appending(closed, 1), tensor.ErrClosed, "")
	wantError(t, appending(nil, 1), tensor.ErrArgument, "not loaded")
	wantError(t, appending(new(llm.Model).NewDecoder(), 1), tensor.ErrArgument, "not loaded")
	check(t, appending(d, 1))
	m.Close()
	wantError(t, appending(d, 1), tensor.ErrClosed, "")
}
