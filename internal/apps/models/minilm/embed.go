package minilm

import (
	"cmp"
	"context"
	"slices"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const (
	// MaxTokens is how much of a text the model reads.
	MaxTokens = 256

	// batchTokens trades the efficiency of large products against memory.
	batchTokens = 2048

	// lengthStep trades padding against the number of shapes that get compiled.
	lengthStep = 16
)

// A row is a tokenized text and its place among the caller's.
type row struct {
	index int
	ids   []int32
}

// Embed returns one unit-length row of [Model.Width] numbers for each text.
func (m *Model) Embed(ctx context.Context, texts []string) ([]float32, error) {
	rows := make([]row, len(texts))
	for i, text := range texts {
		rows[i] = row{i, m.Tokenizer.Encode(text, MaxTokens)}
	}
	// Texts of like length share a batch, so that little of it is padding.
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(len(b.ids), len(a.ids)) })
	width := m.Width()
	all := make([]float32, len(texts)*width)
	for len(rows) > 0 {
		length := (len(rows[0].ids) + lengthStep - 1) / lengthStep * lengthStep
		batch := rows[:min(len(rows), batchTokens/length)]
		rows = rows[len(batch):]
		embeddings, err := m.embedBatch(ctx, batch, length)
		if err != nil {
			return nil, err
		}
		for i, r := range batch {
			copy(all[r.index*width:], embeddings[i*width:][:width])
		}
	}
	return all, nil
}

func (m *Model) embedBatch(ctx context.Context, batch []row, length int) ([]float32, error) {
	ids, lengths := make([]int32, len(batch)*length), make([]int32, len(batch))
	for i, r := range batch {
		lengths[i] = int32(copy(ids[i*length:], r.ids))
	}
	s := ops.NewScope(ctx, m.dev)
	defer s.Close()
	embeddings := m.Forward(s, ops.FromSlice(s, ids, len(batch), length), ops.FromSlice(s, lengths))
	return tensor.Read[float32](ctx, embeddings)
}
