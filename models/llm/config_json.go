package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

const configFile = "config.json"

// A configJSON is config.json, as Transformers writes it.
type configJSON struct {
	Architectures []string `json:"architectures"`
	Activation    string   `json:"hidden_act"`
	Layers        int      `json:"num_hidden_layers"`
	Width         int      `json:"hidden_size"`
	Hidden        int      `json:"intermediate_size"`
	Heads         int      `json:"num_attention_heads"`
	KeyHeads      *int     `json:"num_key_value_heads"`
	HeadWidth     *int     `json:"head_dim"`
	Vocabulary    int      `json:"vocab_size"`
	Context       int      `json:"max_position_embeddings"`
	Eps           float64  `json:"rms_norm_eps"`
	IsTied        bool     `json:"tie_word_embeddings"`
	IsCausal      bool     `json:"is_causal"`

	Window        *int     `json:"sliding_window"`
	UsesWindow    bool     `json:"use_sliding_window"`
	FirstWindowed int      `json:"max_window_layers"`
	LayerTypes    []string `json:"layer_types"`

	// Transformers 5 moved these three into rope_parameters.
	RoPEBase    float64          `json:"rope_theta"`
	RotaryShare float64          `json:"partial_rotary_factor"`
	RoPEScaling *json.RawMessage `json:"rope_scaling"`

	RoPEParameters  *json.RawMessage `json:"rope_parameters"`
	OriginalContext int              `json:"original_max_position_embeddings"` // which overrides the one in those

	Quantization *struct {
		Method string `json:"quant_method"`
	} `json:"quantization_config"`
}

// A ropeJSON is the value of rope_scaling or rope_parameters.
type ropeJSON struct {
	Type            string  `json:"rope_type"`
	LegacyType      string  `json:"type"`
	Base            float64 `json:"rope_theta"`
	RotaryShare     float64 `json:"partial_rotary_factor"`
	Factor          float64 `json:"factor"`
	OriginalContext int     `json:"original_max_position_embeddings"`

	LowFactor  float64 `json:"low_freq_factor"`
	HighFactor float64 `json:"high_freq_factor"`

	BetaFast        float64 `json:"beta_fast"`
	BetaSlow        float64 `json:"beta_slow"`
	AttentionFactor float64 `json:"attention_factor"`
	Truncates       bool    `json:"truncate"`
	MScale          float64 `json:"mscale"`

	// Some architectures nest the settings, with a set for each kind of layer.
	FullLayers    any `json:"full_attention"`
	SlidingLayers any `json:"sliding_attention"`
}

// readConfig reads config.json. A setting that would change the results, and that this
// package cannot honour, is an error.
func readConfig(files fs.FS) (*config, error) {
	var kind struct {
		ModelType string `json:"model_type"`
	}
	if err := readJSON(files, configFile, &kind); err != nil {
		return nil, err
	}
	all := families()
	i := slices.IndexFunc(all, func(f family) bool { return f.modelType == kind.ModelType })
	if i < 0 {
		return nil, fmt.Errorf("%s: %w; the known ones are llama, mistral, qwen2 and qwen3", configFile, unsupported("the architecture %q", kind.ModelType))
	}
	f := all[i]
	j := configJSON{
		Activation: "silu", Eps: 1e-6, IsCausal: true, FirstWindowed: 28,
		Context: f.context, KeyHeads: new(f.keyHeads), HeadWidth: new(f.headWidth), Window: new(f.window),
	}
	if err := readJSON(files, configFile, &j); err != nil {
		return nil, err
	}
	c, err := j.config(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configFile, err)
	}
	return c, nil
}

func (j *configJSON) config(f family) (*config, error) {
	isCausal := func(name string) bool { return strings.HasSuffix(name, "ForCausalLM") }
	switch {
	case len(j.Architectures) > 0 && !slices.ContainsFunc(j.Architectures, isCausal):
		return nil, unsupported("%s, which does not generate text,", j.Architectures[0])
	case !j.IsCausal:
		return nil, unsupported("attention that is not causal")
	case j.Activation != "silu" && j.Activation != "swish":
		return nil, unsupported("the activation %q", j.Activation)
	case j.Quantization != nil:
		return nil, fmt.Errorf("%w; use the model's original weights, or a GGUF file", unsupported("the quantisation %q", j.Quantization.Method))
	}
	c := &config{
		family: f, layers: j.Layers, width: j.Width, hidden: j.Hidden, vocabulary: j.Vocabulary,
		heads: j.Heads, keyHeads: cmp.Or(orZero(j.KeyHeads), j.Heads), headWidth: cmp.Or(orZero(j.HeadWidth), j.Width/max(j.Heads, 1)),
		context: j.Context, eps: j.Eps, isTied: j.IsTied,
	}
	if err := cmp.Or(j.setRoPE(c), j.setWindow(c)); err != nil {
		return nil, err
	}
	return c, c.check()
}

// orZero returns 0 for a null.
func orZero(p *int) int {
	if p == nil {
		return 0
	}
	return *p
}

// setWindow needs the context's final length, which RoPE's scaling may raise.
func (j *configJSON) setWindow(c *config) error {
	const sliding = "sliding_attention"
	isMistral, window := c.family.modelType == "mistral", orZero(j.Window)
	switch {
	case c.family.modelType == "llama" || !isMistral && !j.UsesWindow:
	case window >= c.context: // it hides nothing, whichever layers have it
	case j.LayerTypes == nil && isMistral:
		c.window = window
	case j.LayerTypes == nil:
		c.window, c.firstWindowed = window, j.FirstWindowed
	case slices.Contains(j.LayerTypes, sliding):
		c.window, c.firstWindowed = window, slices.Index(j.LayerTypes, sliding)
		if slices.ContainsFunc(j.LayerTypes[c.firstWindowed:], func(kind string) bool { return kind != sliding }) {
			return unsupported("a layer of full attention after one with a sliding window")
		}
	}
	return nil
}

func (j *configJSON) setRoPE(c *config) error {
	r := ropeJSON{Base: cmp.Or(j.RoPEBase, 10000), RotaryShare: cmp.Or(j.RotaryShare, 1), OriginalContext: j.Context, Truncates: true}
	if text := cmp.Or(j.RoPEScaling, j.RoPEParameters); text != nil {
		if err := json.Unmarshal(*text, &r); err != nil {
			return fmt.Errorf("the settings of RoPE are damaged: %w", err)
		}
	}
	if r.FullLayers != nil || r.SlidingLayers != nil {
		return unsupported("RoPE with settings for each kind of layer")
	}
	r.OriginalContext = cmp.Or(j.OriginalContext, r.OriginalContext)
	c.rope = rope{base: r.Base, scaling: cmp.Or(r.Type, r.LegacyType), factor: r.Factor, originalContext: r.OriginalContext}
	switch c.rope.scaling {
	case "default":
		c.rope.scaling = ""
	case llama3Scaling:
		c.rope.fewTurns, c.rope.manyTurns = r.LowFactor, r.HighFactor
	case yarnScaling:
		if r.MScale != 0 || !r.Truncates {
			return unsupported("YaRN with mscale, or without truncate,")
		}
		c.rope.fewTurns, c.rope.manyTurns, c.rope.attentionFactor = cmp.Or(r.BetaSlow, 1), cmp.Or(r.BetaFast, 32), r.AttentionFactor
		c.context = max(c.context, int(min(r.Factor*float64(r.OriginalContext), maxSize)))
	}
	if r.RotaryShare != 1 {
		return unsupported("a partial_rotary_factor of %v", r.RotaryShare)
	}
	return nil
}
