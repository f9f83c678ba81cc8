//go:build !js

package llm_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/models/tokenizer"
	"github.com/weftgpu/weft/ops"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// The first run downloads the model, which is 269 MB.
func Example() {
	ctx := context.Background()
	dev := must(weft.Open(ctx))
	defer dev.Close()
	model := must(llm.Open(ctx, dev, "HuggingFaceTB/SmolLM2-135M-Instruct", llm.Options{Quantize: ops.Q8_0}))
	defer model.Close()
	chat := must(model.NewConversation(llm.ConversationOptions{}))
	defer chat.Close()

	for _, question := range []string{"Why is the sky blue?", "And at sunset?"} {
		for token, err := range chat.Reply(ctx, question, llm.GenerateOptions{Temperature: 0.7, TopK: 40}) {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Print(token.Text)
		}
		fmt.Println()
	}
}

// The model here is a tiny one with random weights, and so writes nonsense.
func ExampleModel_Generate() {
	ctx := context.Background()
	dev := must(weft.Open(ctx))
	defer dev.Close()
	model := must(llm.Open(ctx, dev, "testdata/tiny/qwen3.gguf", llm.Options{}))
	defer model.Close()

	opts := llm.GenerateOptions{MaxTokens: 20, Stop: []string{","}}
	for token, err := range model.Generate(ctx, "the cat sat on the mat, and the quick brown fox", opts) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(token.Text)
	}
	// Output: t tt|atw
}

func ExampleDecoder_Score() {
	ctx := context.Background()
	dev := must(weft.Open(ctx))
	defer dev.Close()
	model := must(llm.Open(ctx, dev, "testdata/tiny/llama2", llm.Options{}))
	defer model.Close()
	text := must(model.Tokenizer().Encode("the cat sat on the mat, and the quick brown fox", tokenizer.EncodeOptions{}))

	decoder := model.NewDecoder()
	defer decoder.Close()
	scores := must(decoder.Score(ctx, text.IDs...))
	mean := 0.0
	for _, score := range scores {
		mean += float64(score) / float64(len(scores))
	}
	fmt.Printf("perplexity %.0f\n", math.Exp(-mean))
	// Output: perplexity 130
}
