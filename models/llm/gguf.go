package llm

import (
	"context"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/llm/internal/vocabulary"
	"github.com/weftgpu/weft/tensor"
)

// LoadGGUF is [Open] for a GGUF file that is open, such as one that a browser's user has picked.
// The file may be closed afterwards.
func LoadGGUF(ctx context.Context, dev *tensor.Device, f *gguf.File, opts Options) (*Model, error) {
	if ctx == nil || dev == nil || f == nil {
		return nil, errNilToLoad
	}
	if err := opts.check(); err != nil {
		return nil, err
	}
	c, err := ggufConfig(f)
	if err != nil {
		return nil, err
	}
	m := new(Model)
	if m.text, err = ggufTextFormat(f.Metadata); err != nil {
		return nil, err
	}
	if err := opts.apply(c, m.text); err != nil {
		return nil, err
	}
	source, err := ggufCheckpoint(f, c.family)
	if err != nil {
		return nil, err
	}
	if m.network, err = buildNetwork(ctx, dev, c, source, opts.Quantize); err != nil {
		return nil, err
	}
	return m, nil
}

func ggufCheckpoint(f *gguf.File, family family) (*checkpoint, error) {
	c := &checkpoint{tensors: map[string]stored{}, name: part.ggufName, interleavesPairs: family.interleavesPairs}
	for _, info := range f.Tensors {
		data, err := f.Data(info.Name)
		if err != nil {
			return nil, err
		}
		t := stored{typeName: info.Type.String(), shape: info.Shape, data: data}
		t.format, _ = info.Type.BlockFormat()
		t.dtype, _ = info.Type.DType()
		c.tensors[info.Name] = t
	}
	return c, nil
}

func ggufTextFormat(m gguf.Metadata) (*textFormat, error) {
	t, err := vocabulary.FromGGUF(m)
	if err != nil {
		return nil, err
	}
	r := metadataReader{metadata: m, prefix: "tokenizer."}
	id := func(name string) int32 { return int32(r.intOr("ggml."+name+"_token_id", -1)) }
	f := &textFormat{tokenizer: t, template: r.stringOr("chat_template", ""), ends: []int32{id("eos"), id("eot"), id("eom")}}
	f.bos, _ = t.Token(id("bos"))
	f.eos, _ = t.Token(id("eos"))
	// Converters keep just one of a model's ends, so llama.cpp knows the others by name.
	for _, name := range []string{"<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|im_end|>", "<|endoftext|>"} {
		if id, ok := t.ID(name); ok {
			f.ends = append(f.ends, id)
		}
	}
	return f, r.err
}
