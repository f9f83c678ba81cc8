package embedding

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

const configFile = "config.json"

// A config is the config.json of Transformers, which describes the encoder.
type config struct {
	Type           string         `json:"model_type"`
	Architectures  []string       `json:"architectures"`
	Labels         map[string]any `json:"id2label"`
	TokenizerClass string         `json:"tokenizer_class"`

	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Width      int     `json:"hidden_size"`
	InnerWidth int     `json:"intermediate_size"`
	Words      int     `json:"vocab_size"`
	Positions  int     `json:"max_position_embeddings"`
	Segments   int     `json:"type_vocab_size"`
	Buckets    int     `json:"relative_attention_num_buckets"`
	PaddingID  int32   `json:"pad_token_id"`
	Activation string  `json:"hidden_act"`
	Eps        float64 `json:"layer_norm_eps"`

	// These make it another network.
	PositionScheme string         `json:"position_embedding_type"`
	IsDecoder      bool           `json:"is_decoder"`
	CustomCode     map[string]any `json:"auto_map"`
	Quantization   map[string]any `json:"quantization_config"`

	// Two generations of sentence-transformers keep a cross-encoder's last activation here.
	LegacyScoreActivation string `json:"sbert_ce_default_activation_function"`
	CrossEncoder          struct {
		ScoreActivation string `json:"activation_fn"`
	} `json:"sentence_transformers"`

	family family
}

// distilBERTConfig holds the settings that DistilBERT has its own names for.
type distilBERTConfig struct {
	Layers     int    `json:"n_layers"`
	Heads      int    `json:"n_heads"`
	Width      int    `json:"dim"`
	InnerWidth int    `json:"hidden_dim"`
	Activation string `json:"activation"`
}

func readConfig(files fs.FS) (*config, error) {
	// What a file leaves out has the value that it has in Transformers.
	const defaultEps, defaultPaddingID = 1e-12, 1
	c := &config{
		Layers: 12, Heads: 12, Width: 768, InnerWidth: 3072, Positions: 512, Segments: 2, Buckets: relativeBuckets,
		PaddingID: defaultPaddingID, Activation: "gelu", Eps: defaultEps, PositionScheme: "absolute",
	}
	distil := distilBERTConfig{Layers: 6, Heads: 12, Width: 768, InnerWidth: 3072, Activation: "gelu"}
	if err := readJSON(files, configFile, c); err != nil {
		return nil, err
	}
	switch c.Type {
	case "distilbert":
		if err := readJSON(files, configFile, &distil); err != nil {
			return nil, err
		}
		c.Layers, c.Heads, c.Width, c.InnerWidth, c.Activation = distil.Layers, distil.Heads, distil.Width, distil.InnerWidth, distil.Activation
		c.Eps = defaultEps // whatever the file says, as in Transformers
	case "mpnet":
		c.PaddingID = defaultPaddingID // likewise
	}
	c.family = families[c.Type]
	return c, c.check()
}

func (c *config) check() error {
	_, isKnown := families[c.Type]
	switch {
	case c.Type == "":
		return fmt.Errorf("%s has no model_type, so it does not describe a model", configFile)
	case !isKnown:
		return unsupported(configFile, "the model type %q (not one of %s)", c.Type, strings.Join(slices.Sorted(maps.Keys(families)), ", "))
	case activations[c.Activation] == nil:
		return unsupported(configFile, "the activation %q", c.Activation)
	case c.PositionScheme != "absolute":
		return unsupported(configFile, "the position_embedding_type %q", c.PositionScheme)
	case c.IsDecoder:
		return unsupported(configFile, "causal attention (is_decoder)")
	case len(c.CustomCode) > 0:
		return unsupported(configFile, "a model with Python code of its own (auto_map)")
	case len(c.Quantization) > 0:
		return unsupported(configFile, "a quantised model (quantization_config)")
	case min(c.Layers, c.Heads, c.Width, c.InnerWidth, c.Words, c.longest(), c.firstPosition()+1) < 1:
		return fmt.Errorf("%s: the numbers of layers, heads, features, tokens and positions must all be positive", configFile)
	case c.Width%c.Heads != 0:
		return fmt.Errorf("%s: a width of %d cannot be split into %d heads", configFile, c.Width, c.Heads)
	case c.Eps <= 0:
		return fmt.Errorf("%s: layer_norm_eps must be positive, not %v", configFile, c.Eps)
	}
	return nil
}

// firstPosition returns the row of the position embeddings that a text starts at.
func (c *config) firstPosition() int {
	if c.family.offsetsPositions {
		return int(c.PaddingID) + 1
	}
	return 0
}

// longest returns the most tokens that the encoder has positions for.
func (c *config) longest() int { return c.Positions - c.firstPosition() }

func (c *config) isClassifier() bool {
	return slices.ContainsFunc(c.Architectures, func(name string) bool { return strings.HasSuffix(name, "ForSequenceClassification") })
}
