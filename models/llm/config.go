package llm

import (
	"fmt"
	"math"
)

// A config is the shape of a network, whichever kind of file described it.
type config struct {
	family     family
	layers     int
	width      int // of the residual stream
	hidden     int // the width within each feed-forward layer
	heads      int // of queries
	keyHeads   int // of keys, and of values
	headWidth  int
	vocabulary int
	context    int // the most tokens that it was trained to read
	eps        float64
	rope       rope

	// isTied says that the table of embeddings is the output layer too.
	isTied bool

	// From the layer firstWindowed on, a token sees only the last window tokens, itself
	// among them. A window of 0 is none.
	window, firstWindowed int
}

// A family is what sets one architecture apart from the others.
type family struct {
	modelType    string // its name in config.json
	architecture string // its name in a GGUF file

	// interleavesPairs says that its GGUF files order each head's rows of the query and key
	// weights so that the features which RoPE rotates together are neighbours.
	interleavesPairs bool

	hasQKVBias bool // always; the other families have biases if their files do
	normsHeads bool // each query and key is normalised before it is rotated

	// Transformers' defaults, for a config.json that leaves them out. 0 is derived from the other sizes, or none.
	context, keyHeads, headWidth, window int
}

// families lists the architectures. GGUF has no name for Mistral's but Llama's.
func families() []family {
	return []family{
		{modelType: "llama", architecture: "llama", interleavesPairs: true, context: 2048},
		{modelType: "mistral", architecture: "llama", interleavesPairs: true, context: 131072, keyHeads: 8, window: 4096},
		{modelType: "qwen2", architecture: "qwen2", hasQKVBias: true, context: 32768, keyHeads: 32, window: 4096},
		{modelType: "qwen3", architecture: "qwen3", normsHeads: true, context: 32768, keyHeads: 32, headWidth: 128, window: 4096},
	}
}

// The limits are far above any published model. They keep a damaged file from asking for
// much memory before its tensors are compared with it.
const (
	maxLayers    = 1 << 10
	maxHeads     = 1 << 12
	maxHeadWidth = 1 << 12
	maxSize      = 1 << 24 // float32 counts positions exactly up to here
)

// check returns an error unless the sizes make a network.
func (c *config) check() error {
	for _, size := range []struct {
		name        string
		value, most int
	}{
		{"number of layers", c.layers, maxLayers},
		{"hidden size", c.width, maxSize},
		{"feed-forward size", c.hidden, maxSize},
		{"number of heads", c.heads, maxHeads},
		{"number of key heads", c.keyHeads, maxHeads},
		{"size of a head", c.headWidth, maxHeadWidth},
		{"size of the vocabulary", c.vocabulary, maxSize},
		{"length of the context", c.context, maxSize},
	} {
		if size.value < 1 || size.value > size.most {
			return fmt.Errorf("the %s is %d, and must be from 1 to %d", size.name, size.value, size.most)
		}
	}
	switch {
	case c.heads%c.keyHeads != 0:
		return fmt.Errorf("%d heads cannot share %d key heads evenly", c.heads, c.keyHeads)
	case c.headWidth%2 != 0:
		return fmt.Errorf("the size of a head is %d, and must be even", c.headWidth)
	case !isPositive(c.eps):
		return fmt.Errorf("the norms' epsilon is %v, and must be positive", c.eps)
	case c.window < 0:
		return fmt.Errorf("the sliding window is %d", c.window)
	}
	return c.rope.check()
}

// isPositive is false of NaN and infinity too.
func isPositive(x float64) bool { return x > 0 && !math.IsInf(x, 1) }
