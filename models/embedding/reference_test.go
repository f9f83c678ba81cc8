//go:build !js

package embedding_test

import (
	"cmp"
	"os"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/tensor"
)

func TestTinyModelsMatchSentenceTransformers(t *testing.T) {
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		for _, r := range references(t, "tiny.json") {
			t.Run(r.Name, func(t *testing.T) {
				if r.Query == "" {
					r.checkVectors(t, load(t, dev, r.files(t)))
					return
				}
				ranker, err := embedding.LoadReranker(t.Context(), dev, r.files(t), embedding.Options{})
				check(t, err)
				defer ranker.Close()
				r.checkScores(t, ranker)
			})
		}
	})
}

func TestSlowPublishedModelsMatchSentenceTransformers(t *testing.T) {
	modeltest.EachBackend(t, func(t *testing.T, dev *tensor.Device) {
		for _, r := range references(t, "published.json") {
			t.Run(r.Name, func(t *testing.T) {
				defer dev.Trim()
				if dev.Info().Class == "software adapter" && os.Getenv("WEFT_TEST_EVERYTHING") == "" {
					r = r.withoutTruncatedText() // which takes a minute or more
				}
				if r.Query == "" {
					m, err := embedding.Open(t.Context(), dev, r.Model, embedding.Options{})
					check(t, err)
					defer m.Close()
					r.checkVectors(t, m)
					return
				}
				ranker, err := embedding.OpenReranker(t.Context(), dev, r.Model, embedding.Options{})
				check(t, err)
				defer ranker.Close()
				r.checkScores(t, ranker)
			})
		}
	})
}

// withoutTruncatedText drops the last text, which is the long one.
func (r reference) withoutTruncatedText() reference {
	n := len(r.Texts) - 1
	r.Texts, r.Vectors, r.Scores, r.Truncated = r.Texts[:n], r.Vectors[:min(n, len(r.Vectors))], r.Scores[:min(n, len(r.Scores))], nil
	return r
}

func (r reference) checkVectors(t *testing.T, m *embedding.Model) {
	t.Helper()
	got, err := m.EmbedWith(t.Context(), r.Texts, r.Options)
	check(t, err)
	t.Logf("greatest relative distance: %.2g", wantClose(t, got.Vectors, r.Vectors))
	if m.Width() != len(r.Vectors[0]) {
		t.Errorf("the width is %d, want %d", m.Width(), len(r.Vectors[0]))
	}
	r.checkTruncation(t, m.MaxTokens(), got.Truncated)
}

func (r reference) checkScores(t *testing.T, ranker *embedding.Reranker) {
	t.Helper()
	matches, err := ranker.Rank(t.Context(), r.Query, r.Texts)
	check(t, err)
	if !slices.IsSortedFunc(matches, func(a, b embedding.Match) int { return cmp.Compare(b.Score, a.Score) }) {
		t.Errorf("the best is not first: %v", matches)
	}
	scores := make([]float32, len(matches))
	var truncated []int
	for _, match := range matches {
		if scores[match.Index] = match.Score; match.Truncated {
			truncated = append(truncated, match.Index)
		}
	}
	t.Logf("relative distance: %.2g", wantClose(t, [][]float32{scores}, [][]float32{r.Scores}))
	slices.Sort(truncated)
	r.checkTruncation(t, ranker.MaxTokens(), truncated)
}

func (r reference) checkTruncation(t *testing.T, maxTokens int, truncated []int) {
	t.Helper()
	if maxTokens != r.MaxTokens || !slices.Equal(truncated, r.Truncated) {
		t.Errorf("it cut %v at %d tokens, want %v at %d", truncated, maxTokens, r.Truncated, r.MaxTokens)
	}
}
