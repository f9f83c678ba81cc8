package embedding

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/models/tokenizer"
)

// A textEncoder turns texts into the sequences that a model takes.
type textEncoder struct {
	tokenizer   *tokenizer.Tokenizer
	options     tokenizer.EncodeOptions
	hasSegments bool
}

// loadTextEncoder returns one that cuts texts at maxTokens or, if that is 0, where the model's files say.
func loadTextEncoder(d *description, maxTokens int) (*textEncoder, error) {
	c, err := readTokenizerConfig(d)
	if err != nil {
		return nil, err
	}
	source, err := readTokenizerSource(d, c)
	if err != nil {
		return nil, err
	}
	e := &textEncoder{hasSegments: d.config.family.hasSegments && d.config.Segments > 1 && c.givesSegments()}
	if e.tokenizer, err = tokenizer.Load(bytes.NewReader(source)); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	if maxTokens == 0 {
		maxTokens = ownLimit(d, c)
	}
	return e, e.setLimit(d.config, maxTokens)
}

// ownLimit returns how many tokens sentence-transformers reads, as far as the encoder has positions.
func ownLimit(d *description, c *tokenizerConfig) int {
	limit := d.config.longest()
	switch {
	case d.input.MaxTokens != 0:
		return min(d.input.MaxTokens, limit)
	case c.MaxTokens != 0:
		return int(min(c.MaxTokens, float64(limit)))
	}
	return limit
}

func (e *textEncoder) setLimit(c *config, maxTokens int) error {
	special, err := e.tokenizer.Encode("", e.options)
	if c.isClassifier() { // which reads pairs
		special, err = e.tokenizer.EncodePair("", "", e.options)
	}
	switch positions := c.longest(); {
	case err != nil:
		return err
	case maxTokens <= len(special.IDs):
		return fmt.Errorf("a limit of %d tokens leaves no room beside the %d special ones", maxTokens, len(special.IDs))
	case maxTokens > positions:
		return fmt.Errorf("the model cannot read %d tokens: it has positions for %d", maxTokens, positions)
	}
	e.options.MaxLength = maxTokens
	return nil
}

func (e *textEncoder) maxTokens() int { return e.options.MaxLength }

func (e *textEncoder) encode(text string) (q sequence, truncated bool, err error) {
	return e.sequence(e.tokenizer.Encode(text, e.options))
}

func (e *textEncoder) encodePair(first, second string) (q sequence, truncated bool, err error) {
	return e.sequence(e.tokenizer.EncodePair(first, second, e.options))
}

// sequence copies what it keeps, since an encoding's slices may share a larger array.
func (e *textEncoder) sequence(encoding *tokenizer.Encoding, err error) (q sequence, truncated bool, _ error) {
	if err != nil {
		return q, false, err
	}
	q.ids = slices.Clone(encoding.IDs)
	if e.hasSegments && slices.ContainsFunc(encoding.TypeIDs, func(segment int32) bool { return segment != 0 }) {
		q.segments = slices.Clone(encoding.TypeIDs)
	}
	return q, encoding.Truncated, nil
}

// countPrompt returns how many tokens a prompt takes at the start of a text, with the special one before it.
func (e *textEncoder) countPrompt(prompt string) (int, error) {
	if prompt == "" {
		return 0, nil
	}
	q, _, err := e.encode(prompt)
	n := len(q.ids)
	if n > 0 && e.tokenizer.IsSpecial(q.ids[n-1]) {
		n--
	}
	return n, err
}
