package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A head turns the encoder's tokens into a vector for each sequence: an embedding, or a score.
type head struct {
	pooling pooling
	layers  []transform
	width   int // of the result
}

func (h *head) forward(s *ops.Scope, tokens *tensor.Tensor, b *batch, promptTokens int) *tensor.Tensor {
	if !h.pooling.skipsPrompt {
		promptTokens = 0
	}
	x := h.pooling.forward(s, tokens, b, promptTokens)
	for _, layer := range h.layers {
		x = layer(s, x)
	}
	return x
}

// pooledFeature is what modules call the pooled vector. They can be set to work on others.
const pooledFeature = "sentence_embedding"

// moduleFeatures name what a module reads and writes.
type moduleFeatures struct {
	Input  string `json:"module_input_name"`
	Output string `json:"module_output_name"`
}

func (f moduleFeatures) check(file string) error {
	for _, feature := range []string{f.Input, f.Output} {
		if feature != "" && feature != pooledFeature {
			return unsupported(file, "a module that works on %q", feature)
		}
	}
	return nil
}

// loadSentenceHead returns the modules that follow the encoder, whose weights owner takes.
func loadSentenceHead(ctx context.Context, owner *ops.Scope, d *description) (*head, error) {
	h := &head{pooling: pooling{modes: []string{"mean"}}, width: d.config.Width}
	if d.modules == nil {
		return h, nil
	}
	if len(d.modules) == 0 {
		return nil, unsupported(modulesFile, "a model with no Pooling module")
	}
	for i, m := range d.modules {
		var err error
		switch kind := m.kind(); {
		case i == 0 && kind == "Pooling":
			h.pooling, err = readPooling(d.files, m.configFile())
			h.width *= len(h.pooling.modes)
		case i == 0:
			err = unsupported(modulesFile, "the module %q in place of Pooling", kind)
		case kind == "Dense":
			err = h.addDense(ctx, owner, d.files, m)
		case kind == "LayerNorm":
			err = h.addLayerNorm(ctx, owner, d.files, m)
		case kind == "Normalize":
			err = h.addNormalize(d.files, m)
		case kind != "Dropout": // which acts only in training
			err = unsupported(modulesFile, "the module %q", kind)
		}
		if err != nil {
			return nil, err
		}
	}
	return h, h.truncate(d.settings.Width)
}

func (h *head) addDense(ctx context.Context, owner *ops.Scope, files fs.FS, m module) error {
	c := struct {
		moduleFeatures
		Out         int    `json:"out_features"`
		HasBias     bool   `json:"bias"`
		HasResidual bool   `json:"use_residual"`
		Activation  string `json:"activation_function"`
	}{HasBias: true, Activation: "torch.nn.Tanh"}
	name := m.configFile()
	_, err := readSettings(files, name, &c,
		"in_features", "out_features", "bias", "use_residual", "activation_function", "module_input_name", "module_output_name")
	if err := cmp.Or(err, c.check(name)); err != nil {
		return err
	}
	if c.Out < 1 {
		return fmt.Errorf("%s: out_features must be positive, not %d", name, c.Out)
	}
	activation, err := torchActivation(name, c.Activation)
	if err != nil {
		return err
	}
	var linear nn.Linear
	residual := identity
	err = build(ctx, owner, files, m.Path, "", func(weights *checkpoint) {
		linear.Weight = weights.take("linear.weight", c.Out, h.width)
		if c.HasBias {
			linear.Bias = weights.take("linear.bias", c.Out)
		}
		if c.HasResidual && c.Out != h.width {
			residual = nn.Linear{Weight: weights.take("residual.weight", c.Out, h.width)}.Forward
		}
	})
	h.width = c.Out
	h.layers = append(h.layers, func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
		y := activation(s, linear.Forward(s, x))
		if c.HasResidual {
			return s.Add(y, residual(s, x))
		}
		return y
	})
	return err
}

func (h *head) addLayerNorm(ctx context.Context, owner *ops.Scope, files fs.FS, m module) error {
	const eps = 1e-5 // PyTorch's default, which the module cannot change
	return build(ctx, owner, files, m.Path, "", func(weights *checkpoint) {
		h.layers = append(h.layers, weights.layerNorm("norm", h.width, eps).Forward)
	})
}

func (h *head) addNormalize(files fs.FS, m module) error {
	var features moduleFeatures
	h.layers = append(h.layers, normalize)
	return cmp.Or(optional(readJSON(files, m.configFile(), &features)), features.check(m.configFile()))
}

func normalize(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.Normalize(x, 1) }

// truncate keeps the first features, as for a Matryoshka model. A width of 0 keeps all.
func (h *head) truncate(width int) error {
	if width < 0 {
		return errors.New(settingsFile + ": truncate_dim is negative")
	}
	if width > 0 && width < h.width {
		h.width = width
		h.layers = append(h.layers, func(_ *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return x.Narrow(1, 0, width) })
	}
	return nil
}

// newScoreHead returns a sequence classifier's head, which has one label.
func newScoreHead(weights *checkpoint, c *config, activation transform) *head {
	return &head{pooling: pooling{modes: []string{"cls"}}, width: 1, layers: []transform{
		weights.linear(c.family.pooler, c.Width, c.Width).Forward,
		activations[c.family.poolerActivation],
		weights.linear(c.family.classifier, c.Width, 1).Forward,
		activation,
	}}
}
