//go:build js

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/weftgpu/weft/internal/apps/models/minilm"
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

// An index ranks passages by meaning. It remembers the embeddings of the last
// text, so that a new question or a small edit costs little.
type index struct {
	dev        *tensor.Device
	model      *minilm.Model
	embeddings map[string][]float32
}

type match struct {
	Index int
	Score float32
}

// memoryFile can seek, which lets the model's reader skip a copy.
type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (x *index) load(ctx context.Context, files map[string][]byte) error {
	model, err := minilm.Load(ctx, x.dev, func(name string) (io.ReadCloser, error) {
		return memoryFile{bytes.NewReader(files[name])}, nil
	})
	if err != nil {
		return err
	}
	if x.model != nil {
		x.model.Close()
	}
	x.model, x.embeddings = model, nil
	return nil
}

// search returns the passages nearest to the query, best first.
func (x *index) search(ctx context.Context, query string, passages []string) ([]match, error) {
	if x.model == nil {
		return nil, errors.New("the model is not loaded")
	}
	if err := x.embed(ctx, append([]string{query}, passages...)); err != nil {
		return nil, err
	}
	var rows []float32
	for _, passage := range passages {
		rows = append(rows, x.embeddings[passage]...)
	}

	s := ops.NewScope(ctx, x.dev)
	defer s.Close()
	// Embeddings have unit length, so their products are cosines.
	cosines := s.MatMul(ops.FromSlice(s, rows, len(passages), x.model.Width()), ops.FromSlice(s, x.embeddings[query]))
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

// embed makes x.embeddings hold just these texts, and reports the fraction done.
func (x *index) embed(ctx context.Context, texts []string) error {
	known := x.embeddings
	x.embeddings = make(map[string][]float32, len(texts))
	var missing []string
	for _, text := range texts {
		if embedding, ok := known[text]; ok {
			x.embeddings[text] = embedding
		} else {
			missing = append(missing, text)
		}
	}
	// Texts of one length waste the least on padding.
	slices.SortFunc(missing, func(a, b string) int { return len(b) - len(a) })
	for done := 0; done < len(missing); {
		batch := missing[done:min(len(missing), done+1+batchBytes/(1+len(missing[done])))]
		rows, err := x.model.Embed(ctx, batch)
		if err != nil {
			return err
		}
		for row := range slices.Chunk(rows, x.model.Width()) {
			x.embeddings[missing[done]] = row
			done++
		}
		if err := wasm.Progress(ctx, float64(done)/float64(len(missing))); err != nil {
			return err
		}
	}
	return nil
}
