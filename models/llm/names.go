package llm

import "fmt"

// A part is a layer with weights. Its tensors have its name, and then ".weight" or ".bias".
type part int

const (
	embeddingPart part = iota
	finalNormPart
	outputPart

	// Each block has the parts from here on.
	attentionNormPart
	queryPart
	keyPart
	valuePart
	queryNormPart
	keyNormPart
	mergePart
	feedForwardNormPart
	gatePart
	upPart
	downPart

	partCount
)

// partNames gives each part's name in Transformers' checkpoints, and in GGUF files.
var partNames = [partCount]struct{ transformers, gguf string }{
	embeddingPart:       {"model.embed_tokens", "token_embd"},
	finalNormPart:       {"model.norm", "output_norm"},
	outputPart:          {"lm_head", "output"},
	attentionNormPart:   {"input_layernorm", "attn_norm"},
	queryPart:           {"self_attn.q_proj", "attn_q"},
	keyPart:             {"self_attn.k_proj", "attn_k"},
	valuePart:           {"self_attn.v_proj", "attn_v"},
	queryNormPart:       {"self_attn.q_norm", "attn_q_norm"},
	keyNormPart:         {"self_attn.k_norm", "attn_k_norm"},
	mergePart:           {"self_attn.o_proj", "attn_output"},
	feedForwardNormPart: {"post_attention_layernorm", "ffn_norm"},
	gatePart:            {"mlp.gate_proj", "ffn_gate"},
	upPart:              {"mlp.up_proj", "ffn_up"},
	downPart:            {"mlp.down_proj", "ffn_down"},
}

const (
	weightSuffix = ".weight"
	biasSuffix   = ".bias"

	// slowdownsName is the tensor of a GGUF file that holds Llama 3's scaling of RoPE.
	slowdownsName = "rope_freqs.weight"
)

func (p part) isInBlock() bool { return p >= attentionNormPart }

// transformersName returns the part's name in a safetensors file. A part outside the blocks ignores the layer.
func (p part) transformersName(layer int) string {
	if p.isInBlock() {
		return fmt.Sprintf("model.layers.%d.%s", layer, partNames[p].transformers)
	}
	return partNames[p].transformers
}

// ggufName is transformersName for a GGUF file.
func (p part) ggufName(layer int) string {
	if p.isInBlock() {
		return fmt.Sprintf("blk.%d.%s", layer, partNames[p].gguf)
	}
	return partNames[p].gguf
}

// shape returns the shape of a part's weight. A matrix has a row for each output.
func (c *config) shape(p part) []int {
	switch p {
	case embeddingPart, outputPart:
		return []int{c.vocabulary, c.width}
	case queryPart:
		return []int{c.heads * c.headWidth, c.width}
	case keyPart, valuePart:
		return []int{c.keyHeads * c.headWidth, c.width}
	case queryNormPart, keyNormPart:
		return []int{c.headWidth}
	case mergePart:
		return []int{c.width, c.heads * c.headWidth}
	case gatePart, upPart:
		return []int{c.hidden, c.width}
	case downPart:
		return []int{c.width, c.hidden}
	default:
		return []int{c.width}
	}
}
