package model

import (
	"context"
	_ "embed"
	"io/fs"
	"slices"
	"strings"

	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/tensor"
)

const miniLM = "sentence-transformers/all-MiniLM-L6-v2"

// loadMiniLM returns the embedding of a batch of tokens.
func loadMiniLM(ctx context.Context, dev *tensor.Device, files fs.FS, shape []int) (forward, func(), error) {
	ids := make([]int32, shape[0]*shape[1])
	for i := range ids {
		ids[i] = int32(1000 + i*7%20000)
	}
	texts := slices.Collect(slices.Chunk(ids, shape[1]))
	m, err := embedding.Load(ctx, dev, files, embedding.Options{})
	return func(ctx context.Context) ([]float32, error) {
		vectors, err := m.EmbedTokens(ctx, texts)
		return slices.Concat(vectors...), err
	}, m.Close, err
}

// loadEmbed returns the whole way from texts to their vectors.
func loadEmbed(ctx context.Context, dev *tensor.Device, files fs.FS, shape []int) (forward, func(), error) {
	texts := mixedTexts(shape[0])
	m, err := embedding.Load(ctx, dev, files, embedding.Options{})
	return func(ctx context.Context) ([]float32, error) {
		vectors, err := m.Embed(ctx, texts)
		return slices.Concat(vectors...), err
	}, m.Close, err
}

//go:embed passage.txt
var passage string

// mixedTexts returns the extracts of the passage that bench/peers/python/embedding.py makes too.
// They have from 3 to 200 words, in no order. Most are short, as in most collections.
func mixedTexts(count int) []string {
	words := strings.Fields(passage)
	twice := slices.Repeat(words, 2)
	texts := make([]string, count)
	for i := range texts {
		rank := int64(i * 617 % 1000)
		length := 3 + int(198*rank*rank*rank/1e9)
		texts[i] = strings.Join(twice[i*37%len(words):][:length], " ")
	}
	return texts
}
