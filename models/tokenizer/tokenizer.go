package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// A Tokenizer encodes and decodes text for one model. It is safe for concurrent use.
type Tokenizer struct {
	added        addedTokens
	normalizer   []rewriter
	preTokenizer []wordStep
	model        model
	processor    postProcessor
	truncation   truncation
	padding      padding
	decoder      []newDecoder

	vocabulary    *vocabulary // the model's
	splitsLocally bool        // a text's first words can be found without the rest
	workspaces    sync.Pool
}

// file is tokenizer.json.
type file struct {
	Version       string          `json:"version"`
	Truncation    *truncationSpec `json:"truncation"`
	Padding       *paddingSpec    `json:"padding"`
	AddedTokens   []addedToken    `json:"added_tokens"`
	Normalizer    *component      `json:"normalizer"`
	PreTokenizer  *component      `json:"pre_tokenizer"`
	Model         *modelSpec      `json:"model"`
	PostProcessor *component      `json:"post_processor"`
	Decoder       *component      `json:"decoder"`
}

// maxFileSize is several times the size of the largest vocabularies' files.
const maxFileSize = 256 << 20

// Load reads a tokenizer.json of up to 256 MiB.
func Load(r io.Reader) (*Tokenizer, error) {
	f, err := readFile(r)
	if err != nil {
		return nil, fmt.Errorf("tokenizer: %w", err)
	}
	t := &Tokenizer{workspaces: sync.Pool{New: func() any { return new(workspace) }}}
	if err := t.build(f); err != nil {
		return nil, fmt.Errorf("tokenizer: %w", err)
	}
	return t, nil
}

func readFile(r io.Reader) (*file, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
	}
	var f file
	switch err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &f); {
	case err != nil:
		return nil, fmt.Errorf("this is not a valid tokenizer.json: %w", err)
	case f.Model == nil:
		return nil, errors.New("this is not a tokenizer.json: it has no model")
	case f.Version != "" && f.Version != "1.0":
		return nil, fmt.Errorf("version %q of tokenizer.json is not supported", f.Version)
	}
	return &f, nil
}

func (t *Tokenizer) build(f *file) (err error) {
	if t.normalizer, err = buildSteps("normalizer", f.Normalizer, newNormalizer); err != nil {
		return err
	}
	if t.preTokenizer, err = buildSteps("pre_tokenizer", f.PreTokenizer, newPreTokenizer); err != nil {
		return err
	}
	if t.processor, err = newPostProcessor(f.PostProcessor); err != nil {
		return err
	}
	if t.decoder, err = newDecoders(f.Decoder); err != nil {
		return err
	}
	if t.truncation, err = f.Truncation.parse(); err != nil {
		return fmt.Errorf("truncation: %w", err)
	}
	if t.padding, err = f.Padding.parse(); err != nil {
		return fmt.Errorf("padding: %w", err)
	}
	if t.model, t.vocabulary, err = newModel(f.Model); err != nil {
		return fmt.Errorf("model %q: %w", f.Model.kind(), err)
	}
	if err := t.addTokens(f.AddedTokens); err != nil {
		return err
	}
	t.splitsLocally = splitsLocally(f, &t.added)
	return nil
}

// buildSteps joins the steps of a component's members.
func buildSteps[Step any](role string, c *component, build func(*component) ([]Step, error)) ([]Step, error) {
	var all []Step
	err := c.walk(role, func(member *component) error {
		steps, err := build(member)
		all = append(all, steps...)
		return err
	})
	return all, err
}

// ID returns the id of a token as the vocabulary spells it, such as "##ing", "Ġthe" or "</s>".
func (t *Tokenizer) ID(token string) (id int32, ok bool) {
	if id, ok = t.added.ids[token]; ok {
		return id, true
	}
	id = t.vocabulary.id(token)
	return max(id, 0), id != noToken
}

// Token returns a token as the vocabulary spells it. To get its text, use [Tokenizer.Decode].
func (t *Tokenizer) Token(id int32) (token string, ok bool) {
	if added := t.added.byID[id]; added != nil {
		return added.Content, true
	}
	return t.vocabulary.token(id)
}

// IsSpecial reports whether a token is marked as special: as standing for no text, like [CLS] or </s>.
func (t *Tokenizer) IsSpecial(id int32) bool {
	added := t.added.byID[id]
	return added != nil && added.Special
}

// VocabularySize returns one more than the highest id, counting the added tokens.
func (t *Tokenizer) VocabularySize() int { return max(len(t.vocabulary.byID), int(t.added.nextID)) }
