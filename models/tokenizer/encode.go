package tokenizer

import (
	"cmp"
	"fmt"
)

// An Encoding is the tokens of a text, or of a pair of texts. Its slices have one element for each token.
type Encoding struct {
	IDs []int32

	// TypeIDs are the segments that BERT-like models take: usually 0, and 1 for the second text of a pair.
	TypeIDs []int32

	// AttentionMask is 1, and 0 for padding.
	AttentionMask []int32

	// SequenceIDs tell which text a token came from: 0, or 1 for the second of a pair. For padding, and for the special
	// tokens that are put around the texts, they are -1.
	SequenceIDs []int32

	// Offsets are where in its text each token came from, and are zero for a token of neither text. The tokens that
	// share a character each cover all of it.
	Offsets []Span

	// Truncated is set if tokens were cut to fit the maximum length.
	Truncated bool
}

// A Span is the bytes text[Start:End]. Python's tokenizers counts characters instead: its offset for the byte offset i is
// utf8.RuneCountInString(text[:i]).
type Span struct{ Start, End int }

// EncodeOptions adjust [Tokenizer.Encode]. The zero value does what tokenizer.json says, as Python's tokenizers does.
// Many files say to truncate or pad to some length. To get all of a text's tokens and no padding, whatever the file:
//
//	EncodeOptions{MaxLength: tokenizer.Off, PadTo: tokenizer.Off}
type EncodeOptions struct {
	// OmitSpecial leaves out the special tokens that are put around a text, such as [CLS] and [SEP].
	OmitSpecial bool

	// SpecialAsText encodes the likes of "</s>" in a text as ordinary characters, and not as the special tokens that
	// they spell. Use it for text that must not be able to pose as part of a prompt's structure.
	SpecialAsText bool

	// MaxLength is the most tokens to keep, counting the special ones. 0 is the file's setting, and Off keeps all.
	MaxLength int

	// Truncation says which text of a pair loses tokens. The default is the file's setting, or else LongestFirst.
	Truncation Truncation

	// TruncateSide is the end at which a text loses tokens. The default is the file's setting, or else Right.
	TruncateSide Side

	// PadTo is the length that a shorter encoding is padded to. 0 is the file's setting, and Off never pads.
	PadTo int

	// PadSide is the end at which padding goes. The default is the file's setting, or else Right.
	PadSide Side

	// PadToken is the token to pad with. The default is the file's setting, or else [PAD] or <pad>.
	PadToken string
}

// Off, as MaxLength or PadTo, turns off the truncation or padding that tokenizer.json asks for.
const Off = -1

// maxTextSize bounds the memory of one call, which is up to about 200 bytes for each byte of text.
const maxTextSize = 64 << 20

// Encode returns the tokens of a text of up to 64 MiB. Each byte that is not valid UTF-8 is read as U+FFFD.
func (t *Tokenizer) Encode(text string, opts EncodeOptions) (*Encoding, error) {
	e, err := t.encode([]string{text}, t.processor.single, opts)
	if err != nil {
		return nil, fmt.Errorf("tokenizer: %w", err)
	}
	return e, nil
}

// EncodePair returns the tokens of two texts that a model takes together, such as a query and a passage.
func (t *Tokenizer) EncodePair(first, second string, opts EncodeOptions) (*Encoding, error) {
	e, err := t.encode([]string{first, second}, t.processor.pair, opts)
	if err != nil {
		return nil, fmt.Errorf("tokenizer: %w", err)
	}
	return e, nil
}

func (t *Tokenizer) encode(texts []string, layout template, opts EncodeOptions) (*Encoding, error) {
	cut, cutErr := t.truncation.with(opts)
	pad, padErr := t.paddingWith(opts)
	if err := cmp.Or(cutErr, padErr, layout.check(len(texts))); err != nil {
		return nil, err
	}

	w := t.workspaces.Get().(*workspace)
	defer t.release(w)
	w.tokens, w.specialAsText, w.trims = w.tokens[:0], opts.SpecialAsText, len(t.processor.trims) > 0
	sequences := make([][]token, len(texts), 2)
	for i, text := range texts {
		if len(text) > maxTextSize {
			return nil, fmt.Errorf("the text has %d bytes, and the limit is %d MiB", len(text), maxTextSize>>20)
		}
		start, limit := len(w.tokens), unlimited
		if i == len(texts)-1 {
			limit = cut.limit(start)
		}
		if err := t.tokenizeUpTo(w, text, limit); err != nil {
			return nil, err
		}
		sequences[i] = w.tokens[start:]
	}

	special := layout.specialCount(opts.OmitSpecial)
	truncated, err := cut.apply(sequences, special)
	if err != nil {
		return nil, err
	}
	for i, tokens := range sequences {
		for _, trim := range t.processor.trims {
			trim.apply(tokens, texts[i])
		}
	}

	length := layout.length(sequences, opts.OmitSpecial)
	before, after := pad.amounts(length)
	e := newEncoding(before + length + after)
	e.Truncated = truncated
	pad.appendTo(e, before)
	layout.appendTo(e, sequences, opts.OmitSpecial)
	pad.appendTo(e, after)
	return e, nil
}

// release keeps a workspace for another call, unless a rare long text has made it large.
func (t *Tokenizer) release(w *workspace) {
	if cap(w.input.bytes) <= 1<<18 {
		t.workspaces.Put(w)
	}
}

// newEncoding returns an empty encoding with room for n tokens.
func newEncoding(n int) *Encoding {
	rest := make([]int32, 3*n) // The ids have memory of their own, since callers often keep only them.
	return &Encoding{
		IDs: make([]int32, 0, n), TypeIDs: rest[:0:n], AttentionMask: rest[n : n : 2*n], SequenceIDs: rest[2*n : 2*n],
		Offsets: make([]Span, 0, n),
	}
}

// noSequence is the sequence id of a token that came from no text.
const noSequence = -1

func (e *Encoding) append(id, typeID, attention, sequence int32, from origin) {
	e.IDs = append(e.IDs, id)
	e.TypeIDs = append(e.TypeIDs, typeID)
	e.AttentionMask = append(e.AttentionMask, attention)
	e.SequenceIDs = append(e.SequenceIDs, sequence)
	e.Offsets = append(e.Offsets, Span{int(from.start), int(from.end)})
}
