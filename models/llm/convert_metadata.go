package llm

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/llm/internal/vocabulary"
	"github.com/weftgpu/weft/models/tokenizer"
)

// describeModel returns the GGUF metadata for the files that Transformers saves.
func describeModel(name string, c *config, files fs.FS) (gguf.Metadata, error) {
	network, err := describeNetwork(c)
	if err != nil {
		return nil, err
	}
	text, err := readTextFormat(files)
	if err != nil {
		return nil, err
	}
	tokenizerJSON, err := readText(files, tokenizerFile)
	if err != nil {
		return nil, err
	}
	tokens, err := vocabulary.ToGGUF(tokenizerJSON, c.vocabulary)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	format, err := describeText(text, c.vocabulary)
	general := gguf.Metadata{
		{Key: "general.architecture", Value: c.family.architecture},
		{Key: "general.type", Value: "model"},
		{Key: "general.name", Value: name},
	}
	return slices.Concat(general, network, tokens, format), err
}

// describeNetwork is the inverse of [ggufConfig]. llama.cpp takes each number in just one type.
func describeNetwork(c *config) (m gguf.Metadata, err error) {
	set := func(key string, value any) { m.Set(c.family.architecture+"."+key, value) }
	set("block_count", uint32(c.layers))
	set("context_length", uint32(c.context))
	set("vocab_size", uint32(c.vocabulary))
	set("embedding_length", uint32(c.width))
	set("feed_forward_length", uint32(c.hidden))
	set("attention.head_count", uint32(c.heads))
	set("attention.head_count_kv", uint32(c.keyHeads))
	set("attention.key_length", uint32(c.headWidth))
	set("attention.value_length", uint32(c.headWidth))
	set("attention.layer_norm_rms_epsilon", float32(c.eps))
	if c.window > 0 && c.window < c.context && c.firstWindowed < c.layers {
		if c.firstWindowed > 0 {
			return nil, unsupported("in GGUF, a sliding window on only some of the layers")
		}
		set("attention.sliding_window", uint32(c.window))
	}

	r := &c.rope
	set("rope.dimension_count", uint32(c.headWidth))
	set("rope.freq_base", float32(r.base))
	if r.scaling == linearScaling || r.scaling == yarnScaling { // Llama 3's is a tensor
		set("rope.scaling.type", r.scaling)
		set("rope.scaling.factor", float32(r.factor))
	}
	if r.scaling == yarnScaling {
		set("rope.scaling.original_context_length", uint32(r.originalContext))
		set("rope.scaling.yarn_beta_slow", float32(r.fewTurns))
		set("rope.scaling.yarn_beta_fast", float32(r.manyTurns))
		if r.attentionFactor != 0 {
			set("rope.scaling.yarn_attn_factor", float32(r.attentionFactor))
		}
	}
	return m, nil
}

// describeText is the inverse of [ggufTextFormat], less the vocabulary, which has so many tokens.
func describeText(f *textFormat, tokens int) (m gguf.Metadata, err error) {
	set := func(key string, value any) { m.Set("tokenizer.ggml."+key, value) }
	before, after, err := f.surroundingTokens()
	if err != nil {
		return nil, err
	}
	if len(before) > 1 || len(after) > 1 {
		return nil, unsupported("in GGUF, a tokenizer that puts several tokens before or after a text")
	}
	set("add_bos_token", len(before) > 0)
	set("add_eos_token", len(after) > 0)
	set("clean_spaces", false) // or llama.cpp would drop the spaces before punctuation

	// Each key takes the first of the ids that no earlier key has.
	setIDs := func(ids []int32, keys ...string) {
		var taken []int32
		for _, id := range ids {
			if len(taken) < len(keys) && 0 <= id && int(id) < tokens && !slices.Contains(taken, id) {
				set(keys[len(taken)], uint32(id))
				taken = append(taken, id)
			}
		}
	}
	setIDs(append(before, f.idOf(f.bos)), "bos_token_id")
	setIDs(slices.Concat(after, []int32{f.idOf(f.eos)}, f.ends), "eos_token_id", "eot_token_id", "eom_token_id")
	if f.template != "" {
		m.Set("tokenizer.chat_template", f.template)
	}
	return m, nil
}

// idOf returns a token's id, or -1.
func (f *textFormat) idOf(token string) int32 {
	if id, ok := f.tokenizer.ID(token); ok {
		return id
	}
	return -1
}

// surroundingTokens returns those that the tokenizer puts around every text.
func (f *textFormat) surroundingTokens() (before, after []int32, err error) {
	e, err := f.encode("a", tokenizer.EncodeOptions{})
	if err != nil {
		return nil, nil, err
	}
	side := &before
	for i, id := range e.IDs {
		if e.SequenceIDs[i] < 0 {
			*side = append(*side, id)
		} else {
			side = &after
		}
	}
	return before, after, nil
}
