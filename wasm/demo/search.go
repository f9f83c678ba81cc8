//go:build js

package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/weftgpu/weft/examples/search/prose"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wasm"
)

const (
	shownMatches = 5

	// batchBytes of text are embedded at a time. More would fill a GPU better;
	// this much lets the slowest device show progress, and stop, every few seconds.
	batchBytes = 600
)

type match struct {
	Index int
	Score float32
}

// passagesOf returns the distinct passages of a text, in order.
func passagesOf(text string) []string {
	var all []string
	seen := map[string]bool{}
	for _, paragraph := range prose.Paragraphs(text) {
		for piece := range prose.Cut(paragraph) {
			if passage := strings.TrimSpace(piece); passage != "" && !seen[passage] {
				all, seen[passage] = append(all, passage), true
			}
		}
	}
	return all
}

// search returns the passages nearest to the query, best first.
func (p *page) search(ctx context.Context, query string, passages []string) ([]match, error) {
	if p.model == nil {
		return nil, errors.New("the model is not loaded")
	}
	if err := p.embed(ctx, append([]string{query}, passages...)); err != nil {
		return nil, err
	}
	var rows []float32
	for _, passage := range passages {
		rows = append(rows, p.embeddings[passage]...)
	}

	s := ops.NewScope(ctx, p.devices.Main())
	defer s.Close()
	// Embeddings have unit length, so their products are cosines.
	cosines := s.MatMul(ops.FromSlice(s, rows, len(passages), p.model.Width()), ops.FromSlice(s, p.embeddings[query]))
	top, where := s.TopK(cosines, min(shownMatches, len(passages)), 0)
	scores, err := tensor.Read[float32](ctx, top)
	if err != nil {
		return nil, err
	}
	indices, err := tensor.Read[int32](ctx, where)
	matches := make([]match, len(indices))
	for i, index := range indices {
		matches[i] = match{int(index), scores[i]}
	}
	return matches, err
}

// embed makes p.embeddings hold just these texts, and reports the fraction done.
func (p *page) embed(ctx context.Context, texts []string) error {
	known := p.embeddings
	p.embeddings = make(map[string][]float32, len(texts))
	var missing []string
	for _, text := range texts {
		if vector, ok := known[text]; ok {
			p.embeddings[text] = vector
		} else {
			missing = append(missing, text)
		}
	}
	// With the longest first, the first text of a batch tells how many fit.
	slices.SortFunc(missing, func(a, b string) int { return len(b) - len(a) })
	for done := 0; done < len(missing); {
		batch := missing[done:min(len(missing), done+1+batchBytes/(1+len(missing[done])))]
		result, err := p.model.EmbedWith(ctx, batch, embedding.EmbedOptions{Normalize: true})
		if err != nil {
			return err
		}
		for _, vector := range result.Vectors {
			p.embeddings[missing[done]] = vector
			done++
		}
		if err := wasm.Progress(ctx, float64(done)/float64(len(missing))); err != nil {
			return err
		}
	}
	return nil
}
