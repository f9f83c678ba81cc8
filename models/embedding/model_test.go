//go:build !js

package embedding_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/tensor"
)

// repeated returns a case whose texts and vectors come so many times over.
func (r reference) repeated(times int) reference {
	r.Texts, r.Vectors = slices.Repeat(r.Texts, times), slices.Repeat(r.Vectors, times)
	return r
}

func TestManyTextsKeepTheirOrderInBoundedMemory(t *testing.T) {
	r, files := tinyReference(t, "mpnet")
	dev := testenv.CPU(t)
	m := load(t, dev, files)
	peakAfter := func(r reference) int {
		var progress []int
		got, err := m.EmbedWith(t.Context(), r.Texts, embedding.EmbedOptions{Progress: func(done int) { progress = append(progress, done) }})
		check(t, err)
		wantClose(t, got.Vectors, r.Vectors)
		if len(progress) < 2 || !slices.IsSorted(progress) || slices.Max(progress) != len(r.Texts) {
			t.Errorf("the progress through %d texts was %v", len(r.Texts), progress)
		}
		if n := len(got.Truncated); n != len(r.Texts)/6 || got.Truncated[n-1] != len(r.Texts)-1 {
			t.Errorf("%d texts were truncated, want every sixth of %d", n, len(r.Texts))
		}
		return dev.Memory().Peak
	}
	if few, many := peakAfter(r.repeated(100)), peakAfter(r.repeated(1500)); many > few*5/4 {
		t.Errorf("600 texts took %d bytes, and 9000 took %d", few, many)
	}
}

func TestAVectorDoesNotDependOnTheBatch(t *testing.T) {
	r, files := tinyReference(t, "every pooling mode")
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, files)
		for i := range r.Texts {
			got, err := m.Embed(t.Context(), r.Texts[i:i+1])
			check(t, err)
			wantClose(t, got, r.Vectors[i:i+1])
		}
		many := r.repeated(20)
		got, err := m.Embed(t.Context(), many.Texts)
		check(t, err)
		wantClose(t, got, many.Vectors)
	})
}

func TestOneCallersCancellationLeavesTheOthers(t *testing.T) {
	r, files := tinyReference(t, "roberta")
	many := r.repeated(20)
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, files)
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				for range 2 {
					got, err := m.Embed(t.Context(), r.Texts)
					if wantClose(t, got, r.Vectors); err != nil {
						t.Error(err)
					}
				}
			})
			callers.Go(func() {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				// From another goroutine, it comes at any point of the next batch.
				got, err := m.EmbedWith(ctx, many.Texts, embedding.EmbedOptions{Progress: func(int) { go cancel() }})
				if err == nil {
					wantClose(t, got.Vectors, many.Vectors)
				} else if !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			})
		}
		callers.Wait()
		r.checkVectors(t, m)
	})
}

func TestCancellationStopsAtTheNextBatch(t *testing.T) {
	r, files := tinyReference(t, "bert")
	ctx, cancel := context.WithCancel(t.Context())
	batches := 0
	_, err := load(t, testenv.CPU(t), files).EmbedWith(ctx, r.repeated(100).Texts, embedding.EmbedOptions{Progress: func(int) {
		batches++
		cancel()
	}})
	if !errors.Is(err, context.Canceled) || batches != 1 {
		t.Errorf("got %v after %d batches", err, batches)
	}
}

func TestAModelOutlivesTheContextOfItsLoading(t *testing.T) {
	r, files := tinyReference(t, "modules")
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		ctx, cancel := context.WithCancel(t.Context())
		m, err := embedding.Load(ctx, dev, files, embedding.Options{})
		cancel()
		check(t, err)
		defer m.Close()
		r.checkVectors(t, m)
	})
}

func TestCloseEndsCallsAndFreesEverything(t *testing.T) {
	r, files := tinyReference(t, "modules")
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		before := dev.Memory().Live
		m := load(t, dev, files)
		_, during := m.EmbedWith(t.Context(), r.repeated(100).Texts, embedding.EmbedOptions{Progress: func(int) { m.Close() }})
		_, after := m.Embed(t.Context(), r.Texts)
		if !errors.Is(during, tensor.ErrReleased) || !errors.Is(after, tensor.ErrReleased) {
			t.Errorf("got %v, and then %v", during, after)
		}
		if live := dev.Memory().Live; live != before {
			t.Errorf("%d bytes are live, and %d were before", live, before)
		}
	})
}

func TestNoTexts(t *testing.T) {
	_, files := tinyReference(t, "bert")
	if got, err := load(t, testenv.CPU(t), files).Embed(t.Context(), nil); len(got) != 0 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestEmbedNormalizedFitsChromem(t *testing.T) {
	// That library's declaration, which also asks for vectors of unit length.
	type EmbeddingFunc func(ctx context.Context, text string) ([]float32, error)

	r, files := tinyReference(t, "normalised on request")
	got, err := EmbeddingFunc(load(t, testenv.CPU(t), files).EmbedNormalized)(t.Context(), r.Texts[0])
	check(t, err)
	wantClose(t, [][]float32{got}, r.Vectors[:1])
}

func TestEmbedTokens(t *testing.T) {
	r, files := tinyReference(t, "bert")
	m := load(t, testenv.CPU(t), files)
	got, err := m.EmbedTokens(t.Context(), [][]int32{{2, 3}}) // [CLS] and [SEP]
	check(t, err)
	wantClose(t, got, r.Vectors[slices.Index(r.Texts, ""):][:1])

	for want, ids := range map[string][]int32{
		"text 1: it has no tokens": nil,
		"the token -1":             {2, -1},
		"the token 2147483647":     {math.MaxInt32},
		"141 tokens":               make([]int32, 141),
	} {
		_, err := m.EmbedTokens(t.Context(), [][]int32{{2}, ids})
		wantError(t, err, want)
	}
}

func TestWrongPrompts(t *testing.T) {
	_, files := tinyReference(t, "default prompt")
	m := load(t, testenv.CPU(t), files)
	_, err := m.EmbedWith(t.Context(), []string{"a"}, embedding.EmbedOptions{PromptName: "question"})
	wantError(t, err, `no prompt named "question", only ["passage" "query"]`)
	_, err = m.EmbedWith(t.Context(), []string{"a"}, embedding.EmbedOptions{PromptName: "query", Prompt: "q: "})
	wantError(t, err, "not both")
}

func TestTextsThatAreHugeOrNotUTF8(t *testing.T) {
	r, files := tinyReference(t, "bert")
	long := r.Texts[len(r.Texts)-1]
	got, err := load(t, testenv.CPU(t), files).Embed(t.Context(), []string{strings.Repeat(long, 5000), "\xff\xfe"})
	check(t, err)
	// BERT's normaliser drops the replacement character.
	wantClose(t, got, [][]float32{r.Vectors[len(r.Texts)-1], r.Vectors[slices.Index(r.Texts, "")]})
}

func TestAModelThatWasNotLoadedGivesErrors(t *testing.T) {
	for _, m := range []*embedding.Model{nil, {}} {
		_, err := m.Embed(t.Context(), []string{"a"})
		wantError(t, err, "not loaded")
		_, err = m.EmbedTokens(t.Context(), [][]int32{{1}})
		wantError(t, err, "not loaded")
		if m.Close(); m.Width() != 0 || m.MaxTokens() != 0 {
			t.Error("it has a size")
		}
	}
	for _, r := range []*embedding.Reranker{nil, {}} {
		_, err := r.Rank(t.Context(), "a", []string{"b"})
		wantError(t, err, "not loaded")
		r.Close()
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}
