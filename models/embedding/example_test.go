//go:build !js

package embedding_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/models/embedding"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// The first run downloads the model, which is 91 MB.
func Example() {
	ctx := context.Background()
	dev := must(weft.Open(ctx)) // a GPU if there is one, else the CPU
	defer dev.Close()
	model := must(embedding.Open(ctx, dev, "sentence-transformers/all-MiniLM-L6-v2", embedding.Options{}))
	defer model.Close()
	vectors := must(model.Embed(ctx, []string{"How do I keep bread fresh?", "Wrap the loaf in a cloth."}))
	fmt.Printf("%d vectors of %d numbers: %.3f…\n", len(vectors), model.Width(), vectors[0][:3])
}

// E5 was trained with a prompt before each text, which its files do not name.
func ExampleModel_EmbedWith() {
	ctx := context.Background()
	dev := must(weft.Open(ctx))
	defer dev.Close()
	model := must(embedding.Open(ctx, dev, "intfloat/e5-small-v2", embedding.Options{}))
	defer model.Close()

	passages := []string{"Wrap the loaf in a cloth.", "The striker scored twice."}
	result := must(model.EmbedWith(ctx, passages, embedding.EmbedOptions{
		Prompt:   "passage: ",
		Progress: func(done int) { fmt.Println(done, "of", len(passages)) },
	}))
	for _, i := range result.Truncated {
		fmt.Printf("only the first %d tokens of passage %d were read\n", model.MaxTokens(), i)
	}
}

// An embed.FS serves as well as this folder, which holds a tiny model with random weights.
func ExampleLoadReranker() {
	ctx := context.Background()
	dev := must(weft.Open(ctx))
	defer dev.Close()
	ranker := must(embedding.LoadReranker(ctx, dev, os.DirFS("testdata/tiny/bert"), embedding.Options{}))
	defer ranker.Close()

	documents := []string{"The cat sat.", "Émile, THE café?"}
	matches := must(ranker.Rank(ctx, "Where is the cat?", documents))
	for _, match := range matches {
		fmt.Printf("%.3f %s\n", match.Score, documents[match.Index])
	}
	// Output:
	// 0.389 The cat sat.
	// 0.383 Émile, THE café?
}
