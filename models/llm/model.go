package llm

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/models/tokenizer"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Model is a language model's weights and tokenizer. It is safe for concurrent use, and all
// that is generated with it shares one copy of the weights.
type Model struct {
	network *network
	text    *textFormat
}

// Options adjust the loading of a model. The zero value does what its files say.
type Options struct {
	// Quantize is [ops.Q8_0] or [ops.Q4_0], to store matrices of floats in that format as they are
	// loaded. The output layer gets Q8_0 either way. A matrix that is quantised already, or whose
	// rows are not whole blocks, stays as it is.
	Quantize ops.BlockFormat

	// ContextLength lowers the most tokens that a sequence may have, which bounds the memory of
	// its cache. It cannot be above the model's own.
	ContextLength int

	// ChatTemplate is Jinja that takes the place of the model's own template.
	ChatTemplate string

	// Hub chooses the revision and reports on downloads. Only [Open] uses it.
	Hub hub.Options
}

func (o *Options) check() error {
	switch {
	case o.Quantize != 0 && o.Quantize != ops.Q8_0 && o.Quantize != ops.Q4_0:
		return invalid("weights can be quantised to Q8_0 or Q4_0, not %v", o.Quantize)
	case o.ContextLength < 0:
		return invalid("the length of the context is %d", o.ContextLength)
	}
	return nil
}

// apply puts the options in place of what the model's files say.
func (o *Options) apply(c *config, text *textFormat) error {
	if o.ContextLength > c.context {
		return invalid("a context of %d tokens is longer than the model's own, of %d", o.ContextLength, c.context)
	}
	c.context, text.template = cmp.Or(o.ContextLength, c.context), cmp.Or(o.ChatTemplate, text.template)
	return nil
}

// Load is [Open] for the files that Transformers saves, such as an [embed.FS] or those that a
// browser has fetched. Use [fs.Sub] if they are in a folder of it.
func Load(ctx context.Context, dev *tensor.Device, files fs.FS, opts Options) (*Model, error) {
	if ctx == nil || dev == nil || files == nil {
		return nil, errNilToLoad
	}
	if err := opts.check(); err != nil {
		return nil, err
	}
	c, err := readConfig(files)
	if err != nil {
		return nil, err
	}
	m := new(Model)
	if m.text, err = readTextFormat(files); err != nil {
		return nil, err
	}
	if err := opts.apply(c, m.text); err != nil {
		return nil, err
	}
	err = readSafetensors(ctx, files, c, func(source *checkpoint) (err error) {
		m.network, err = buildNetwork(ctx, dev, c, source, opts.Quantize)
		return err
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) isLoaded() bool { return m != nil && m.network != nil }

// Close frees the weights. Generation that is under way fails with [tensor.ErrClosed], and so does any
// that comes later. Conversations and decoders hold their caches until they are closed themselves.
func (m *Model) Close() {
	if m.isLoaded() {
		m.network.close()
	}
}

// ContextLength returns the most tokens that the model reads: those of a prompt or a
// conversation, and those generated after it.
func (m *Model) ContextLength() int {
	if !m.isLoaded() {
		return 0
	}
	return m.network.context
}

// Tokenizer returns the model's tokenizer, for counting tokens or for feeding a [Decoder].
func (m *Model) Tokenizer() *tokenizer.Tokenizer {
	if !m.isLoaded() {
		return nil
	}
	return m.text.tokenizer
}
