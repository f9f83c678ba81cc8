package llm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/gguf"
)

// ggufConfig reads a network's shape from a file's metadata and its list of tensors.
func ggufConfig(f *gguf.File) (*config, error) {
	architecture, err := f.Metadata.String("general.architecture")
	if err != nil {
		return nil, fmt.Errorf("the file is not a model: %w", err)
	}
	all := families()
	i := slices.IndexFunc(all, func(f family) bool { return f.architecture == architecture })
	if i < 0 {
		return nil, fmt.Errorf("%w; the known ones are llama (which Mistral's files have too), qwen2 and qwen3", unsupported("the architecture %.100q", architecture))
	}
	r := &metadataReader{metadata: f.Metadata, prefix: architecture + "."}
	c := &config{
		family: all[i], layers: r.int("block_count"), width: r.int("embedding_length"), hidden: r.int("feed_forward_length"),
		heads: r.int("attention.head_count"), context: r.int("context_length"), eps: r.float("attention.layer_norm_rms_epsilon"),
		window: r.intOr("attention.sliding_window", 0), rope: ggufRoPE(r),
	}
	c.keyHeads, c.headWidth = r.intOr("attention.head_count_kv", c.heads), r.intOr("attention.key_length", c.width/max(c.heads, 1))
	if c.rope.scaling == yarnScaling {
		c.rope.originalContext = r.intOr("rope.scaling.original_context_length", c.context)
		c.context = max(c.context, int(min(c.rope.factor*float64(c.rope.originalContext), maxSize)))
	}
	embedding := embeddingPart.ggufName(0) + weightSuffix
	if info, ok := f.Info(embedding); ok && len(info.Shape) == 2 {
		c.vocabulary = info.Shape[0]
	} else {
		r.note(fmt.Errorf("the file has no matrix %q", embedding))
	}
	_, hasOutput := f.Info(outputPart.ggufName(0) + weightSuffix)
	c.isTied = !hasOutput
	if err := cmp.Or(r.refuseExtras(c), r.err, c.check()); err != nil {
		return nil, err
	}
	return c, nil
}

func ggufRoPE(r *metadataReader) rope {
	p := rope{
		base:    r.floatOr("rope.freq_base", 10000),
		scaling: r.stringOr("rope.scaling.type", linearScaling),
		factor:  r.floatOr("rope.scaling.factor", r.floatOr("rope.scale_linear", 0)),
	}
	switch {
	case p.scaling == "none" || p.scaling == linearScaling && p.factor == 0:
		p.scaling = ""
	case p.scaling == yarnScaling:
		p.fewTurns, p.manyTurns = r.floatOr("rope.scaling.yarn_beta_slow", 1), r.floatOr("rope.scaling.yarn_beta_fast", 32)
		p.attentionFactor = r.floatOr("rope.scaling.yarn_attn_factor", 0)
	}
	return p
}

// refuseExtras returns an error for a key that would change the results, and that this package cannot honour.
func (r *metadataReader) refuseExtras(c *config) error {
	switch {
	case r.intOr("expert_count", 0) > 0:
		return unsupported("a mixture of experts")
	case r.intOr("rope.dimension_count", c.headWidth) != c.headWidth:
		return unsupported("RoPE on a part of each head")
	case r.metadata.Value(r.prefix+"attention.causal") == false || r.intOr("pooling_type", 0) != 0:
		return unsupported("a model for embeddings, which does not generate text,")
	case r.metadata.Value(r.prefix+"rope.scaling.yarn_truncate") == false:
		return unsupported("YaRN without truncation")
	}
	for _, key := range []string{
		"attention.scale", "attention.sliding_window_pattern",
		"rope.scaling.attn_factor", "rope.scaling.yarn_ext_factor", "rope.scaling.yarn_log_multiplier",
	} {
		if r.metadata.Value(r.prefix+key) != nil {
			return unsupported("the key %q", r.prefix+key)
		}
	}
	return nil
}

// A metadataReader reads the keys that have a prefix, and remembers its first error.
type metadataReader struct {
	metadata gguf.Metadata
	prefix   string
	err      error
}

func (r *metadataReader) note(err error) { r.err = cmp.Or(r.err, err) }

// readKey returns a key's value. If there is none it returns the fallback, and it is an error to have neither.
func readKey[T any](r *metadataReader, get func(key string) (T, error), key string, fallback *T) T {
	value, err := get(r.prefix + key)
	if fallback != nil && errors.Is(err, gguf.ErrNotFound) {
		return *fallback
	}
	r.note(err)
	return value
}

func (r *metadataReader) int(key string) int { return readKey(r, r.metadata.Int, key, nil) }

func (r *metadataReader) float(key string) float64 { return readKey(r, r.metadata.Float, key, nil) }

func (r *metadataReader) intOr(key string, fallback int) int {
	return readKey(r, r.metadata.Int, key, &fallback)
}

func (r *metadataReader) floatOr(key string, fallback float64) float64 {
	return readKey(r, r.metadata.Float, key, &fallback)
}

func (r *metadataReader) stringOr(key, fallback string) string {
	return readKey(r, r.metadata.String, key, &fallback)
}
