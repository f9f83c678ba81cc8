// Package gpt2 continues text with GPT-2, one token at a time.
//
// Like all under examples, it is code to copy from. It is no part of Weft's API, and
// may change in any release.
package gpt2

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/weftgpu/weft/examples/weights"
	"github.com/weftgpu/weft/models/tokenizer"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// Repo is the model's name on Hugging Face.
const Repo = "openai-community/gpt2"

// A Model holds the weights, which any number of decoders can share.
type Model struct {
	Tokenizer *tokenizer.Tokenizer

	dev     *tensor.Device
	config  config
	end     int32 // the token that separates documents
	weights weights.Set

	words, positions *tensor.Tensor
	blocks           []block
	norm             nn.LayerNorm
}

type config struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"activation_function"`
	Layers     int     `json:"n_layer"`
	Heads      int     `json:"n_head"`
	Width      int     `json:"n_embd"`
	Words      int     `json:"vocab_size"`
	Positions  int     `json:"n_positions"`
	Eps        float64 `json:"layer_norm_epsilon"`
}

type block struct {
	attentionNorm, mlpNorm     nn.LayerNorm
	qkv, merge, expand, shrink nn.Linear
}

// Load reads the model onto dev.
func Load(ctx context.Context, dev *tensor.Device, files fs.FS) (*Model, error) {
	m := &Model{dev: dev}
	err := readJSON(files, "config.json", &m.config)
	if err != nil {
		return nil, err
	}
	if c := m.config; c.Type != "gpt2" || c.Activation != "gelu_new" || min(c.Layers, c.Heads) < 1 || c.Width%c.Heads != 0 {
		return nil, errors.New("config.json does not describe a GPT-2 model like " + Repo)
	}
	if m.Tokenizer, err = LoadTokenizer(files); err != nil {
		return nil, err
	}
	if n := m.Tokenizer.VocabularySize(); n != m.config.Words {
		return nil, fmt.Errorf("the vocabulary has %d tokens, but config.json says %d", n, m.config.Words)
	}
	var ok bool
	if m.end, ok = m.Tokenizer.ID(endOfText); !ok {
		return nil, errors.New("the vocabulary lacks " + endOfText)
	}
	// The file also holds 48 MiB of causal masks, which Attention does without.
	needed := func(name string) bool { return !strings.HasSuffix(name, ".attn.bias") }
	if m.weights, err = weights.Load(ctx, dev, files, safetensors.Options{Select: needed}, m.build); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) build(b *weights.Builder) {
	c, root := m.config, ""
	if b.Has("transformer.wte.weight") { // as save_pretrained names them today
		root = "transformer."
	}
	// Unlike PyTorch's Linear, GPT-2 stores its weights as [in, out].
	linear := func(name string, in, out int) nn.Linear {
		return nn.Linear{Weight: b.Take(name+".weight", in, out).T(), Bias: b.Take(name+".bias", out)}
	}
	m.words = b.Take(root+"wte.weight", c.Words, c.Width)
	m.positions = b.Take(root+"wpe.weight", c.Positions, c.Width)
	m.norm = b.TakeNorm(root+"ln_f", c.Width, c.Eps)
	for i := 0; i < c.Layers && !b.Failed(); i++ {
		name := fmt.Sprintf("%sh.%d.", root, i)
		m.blocks = append(m.blocks, block{
			attentionNorm: b.TakeNorm(name+"ln_1", c.Width, c.Eps),
			qkv:           linear(name+"attn.c_attn", c.Width, 3*c.Width),
			merge:         linear(name+"attn.c_proj", c.Width, c.Width),
			mlpNorm:       b.TakeNorm(name+"ln_2", c.Width, c.Eps),
			expand:        linear(name+"mlp.c_fc", c.Width, 4*c.Width),
			shrink:        linear(name+"mlp.c_proj", 4*c.Width, c.Width),
		})
	}
}

// Close frees the model's memory on the device.
func (m *Model) Close() { m.weights.Release() }
