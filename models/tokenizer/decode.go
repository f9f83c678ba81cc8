package tokenizer

import (
	"fmt"
	"slices"
	"strings"
)

// DecodeOptions adjust [Tokenizer.Decode] and [Tokenizer.NewStream].
type DecodeOptions struct {
	// OmitSpecial leaves out special tokens, such as [CLS] and </s>.
	OmitSpecial bool
}

// Decode returns the text of some tokens, which is always valid UTF-8: bytes that make no character become U+FFFD. An id
// that is not in the vocabulary is an error.
func (t *Tokenizer) Decode(ids []int32, opts DecodeOptions) (string, error) {
	s := t.newStream(opts, false)
	for _, id := range ids {
		if err := s.push(id); err != nil {
			return "", err
		}
	}
	return s.Flush(), nil
}

// A Stream decodes tokens one at a time, as a model generates them. It never splits a character. It is for one goroutine.
//
// Its pieces join into the text that [Tokenizer.Decode] gives, with one exception. Where byte fallback's tokens spell
// whole characters and then a broken one, Decode replaces them all, while a Stream has already returned the whole ones.
type Stream struct {
	tokenizer *Tokenizer
	opts      DecodeOptions
	eager     bool
	decoders  []decoder
	text      strings.Builder // what the last decoder has given since it was last taken
}

// NewStream starts the decoding of a text. Many tokenizers drop the space before a text's first word. To continue a
// text, first pass its tokens to [Stream.Next] and discard the results.
func (t *Tokenizer) NewStream(opts DecodeOptions) *Stream { return t.newStream(opts, true) }

func (t *Tokenizer) newStream(opts DecodeOptions, eager bool) *Stream {
	s := &Stream{tokenizer: t, opts: opts, eager: eager}
	s.start()
	return s
}

// start chains new decoders, each of which gives its tokens to the next.
func (s *Stream) start() {
	steps := s.tokenizer.decoder
	s.decoders = make([]decoder, len(steps)+1)
	s.decoders[len(steps)].push = func(token string) { s.text.WriteString(token) }
	for i, newStep := range slices.Backward(steps) {
		s.decoders[i] = newStep(s.decoders[i+1].push, s.eager)
	}
}

// Next returns the text that a token adds. That is empty while a character is incomplete. An id that is not in the
// vocabulary is an error, and leaves the stream as it was.
func (s *Stream) Next(id int32) (string, error) {
	err := s.push(id)
	return s.take(), err
}

// Flush ends the text and returns what was being held back, with U+FFFD for an incomplete character. The stream is then
// ready for another text.
func (s *Stream) Flush() string {
	for _, d := range s.decoders {
		if d.flush != nil {
			d.flush()
		}
	}
	s.start()
	return s.take()
}

func (s *Stream) push(id int32) error {
	token, ok := s.tokenizer.Token(id)
	if !ok {
		return fmt.Errorf("tokenizer: the id %d is not in the vocabulary", id)
	}
	if added := s.tokenizer.added.byID[id]; added != nil {
		if added.Special && s.opts.OmitSpecial {
			return nil
		}
		token = added.spelling
	}
	s.decoders[0].push(token)
	return nil
}

func (s *Stream) take() string {
	defer s.text.Reset()
	return s.text.String()
}
