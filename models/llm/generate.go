package llm

import (
	"context"
	"iter"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer"
)

// GenerateOptions say how tokens are chosen, and when to stop. The zero value always takes
// the likeliest token, until the model ends its text or the context is full.
//
// The options for sampling apply in the order of their fields, as in Transformers. 0 turns each off.
type GenerateOptions struct {
	// MaxTokens is the most tokens to generate.
	MaxTokens int

	// Stop ends the text just before the first of these strings, even within a token or across several.
	// One that spells a special token ends it at that token too.
	Stop []string

	// RepetitionPenalty, if above 1, makes each token that is in the prompt or has been generated less
	// likely. It divides a positive logit, and multiplies a negative one. 1.1 is mild.
	RepetitionPenalty float64

	// Temperature divides the logits before a token is drawn. At 0 nothing is drawn, and the
	// fields below have no effect.
	Temperature float64

	// TopK keeps only so many of the likeliest tokens.
	TopK int

	// TopP keeps the fewest of the likeliest tokens whose probabilities add up to it.
	TopP float64

	// MinP drops the tokens whose probability is below this share of the likeliest one's.
	MinP float64

	// Seed decides the draws: on one device, the same seed and prompt give the same text.
	Seed uint64
}

func (o *GenerateOptions) check() error {
	isWithin := func(x, most float64) bool { return 0 <= x && x <= most }
	switch {
	case o.MaxTokens < 0 || o.TopK < 0:
		return invalid("the number of tokens and top-k cannot be negative, and are %d and %d", o.MaxTokens, o.TopK)
	case !isWithin(o.Temperature, math.MaxFloat32) || !isWithin(o.RepetitionPenalty, math.MaxFloat32):
		return invalid("the temperature and the repetition penalty must be finite and not negative, and are %v and %v", o.Temperature, o.RepetitionPenalty)
	case !isWithin(o.TopP, 1) || !isWithin(o.MinP, 1):
		return invalid("top-p and min-p must be from 0 to 1, and are %v and %v", o.TopP, o.MinP)
	case slices.ContainsFunc(o.Stop, func(stop string) bool { return stop == "" || !utf8.ValidString(stop) }):
		return invalid("a stop string is empty, or is not UTF-8")
	}
	return nil
}

// A Token is one step of generation.
type Token struct {
	ID int32

	// Text is what the step adds to the text. It is whole characters, so it is empty while one
	// is incomplete, or while a stop string may be starting. Special tokens have no text.
	Text string

	// Finish says, in the last token, why there are no more. In the others it is 0.
	Finish Finish
}

// A Finish is the reason that generation ended.
type Finish int

// The reasons.
const (
	EndOfText   Finish = iota + 1 // the model ended its text, or its turn
	StopString                    // one of GenerateOptions.Stop came up
	TokenLimit                    // there were GenerateOptions.MaxTokens
	ContextFull                   // the text fills the model's context
)

// Generate continues a prompt, with no chat template. Text in the prompt that spells a special
// token is read as that token. The work is done as the caller iterates, and ends if it breaks off.
// An error, such as [ErrTooLong] or the context's, comes last, with a zero token.
func (m *Model) Generate(ctx context.Context, prompt string, opts GenerateOptions) iter.Seq2[Token, error] {
	return iterate(func(emit func(Token) bool) error {
		if ctx == nil || !m.isLoaded() {
			return errNilToRun
		}
		if err := m.text.checkLength(prompt, m.ContextLength()); err != nil {
			return err
		}
		ids, err := m.text.encodePrompt(prompt)
		if err != nil {
			return err
		}
		// A tokenizer may drop the space before a text's first word, so the stream must see that this is not the first.
		stream := m.text.newStream()
		for _, id := range ids {
			_, _ = stream.Next(id) // the tokenizer made them
		}
		d := m.NewDecoder()
		defer d.Close()
		return m.generate(ctx, d, ids, stream, &opts, emit)
	})
}

// iterate makes an iterator of a function that emits tokens until it is told to stop, or fails.
func iterate(run func(emit func(Token) bool) error) iter.Seq2[Token, error] {
	return func(yield func(Token, error) bool) {
		if err := run(func(t Token) bool { return yield(t, nil) }); err != nil {
			yield(Token{}, err)
		}
	}
}

// generate continues a prompt. Whatever start of it the decoder has read already is not read again.
func (m *Model) generate(ctx context.Context, d *Decoder, prompt []int32, stream *tokenizer.Stream, opts *GenerateOptions, emit func(Token) bool) error {
	if err := opts.check(); err != nil {
		return err
	}
	if len(prompt) > m.ContextLength() {
		return tooLong(len(prompt), m.ContextLength())
	}
	shared := 0
	for shared < min(d.Len(), len(prompt)-1) && d.tokens[shared] == prompt[shared] { // the last is read for its logits
		shared++
	}
	d.Truncate(shared)

	sampler, filter := newSampler(opts, prompt), stopFilter{stops: opts.Stop}
	for unread, count := prompt[shared:], 1; ; count++ {
		logits, err := d.Append(ctx, unread...)
		if err != nil {
			return err
		}
		var t Token
		if t.ID, err = sampler.choose(logits); err != nil {
			return err
		}
		switch {
		case slices.Contains(m.text.ends, t.ID):
			t.Finish = EndOfText
		case m.text.isSpecialAmong(t.ID, opts.Stop):
			t.Finish = StopString
		case count == opts.MaxTokens:
			t.Finish = TokenLimit
		case d.Len() == m.ContextLength():
			t.Finish = ContextFull
		}
		t.spell(stream, &filter)
		if !emit(t) || t.Finish != 0 {
			return nil
		}
		unread = []int32{t.ID}
	}
}

// spell sets a token's text. The last token gets all that was held back.
func (t *Token) spell(stream *tokenizer.Stream, filter *stopFilter) {
	var text string
	if t.Finish != EndOfText {
		text, _ = stream.Next(t.ID) // a model may have more rows than its tokenizer has tokens, and those have no text
	}
	if t.Finish != 0 {
		text += stream.Flush()
	}
	var stopped bool
	if t.Text, stopped = filter.next(text); stopped {
		t.Finish = StopString
	} else if t.Finish != 0 {
		t.Text += filter.held
	}
}
