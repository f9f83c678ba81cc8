package llm

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/models/llm/internal/chattemplate"
	"github.com/weftgpu/weft/models/tokenizer"
)

// encodeChat returns the tokens of a conversation, up to where the model's answer starts.
//
// Only the template may write special tokens. Where a message spells one, it would otherwise end its
// own turn, or pose as another speaker. So those spellings go through the template in disguise, and
// are then encoded as plain text.
func (f *textFormat) encodeChat(template *chattemplate.Template, messages []Message, variables map[string]any) ([]int32, error) {
	d := disguises{prefix: rand.Text()}
	turns := make([]chattemplate.Message, len(messages))
	for i, m := range messages {
		content, err := d.hideSpecial(f, m.Content)
		if err != nil {
			return nil, err
		}
		turns[i] = chattemplate.Message{Role: m.Role, Content: content}
	}
	text, err := template.Render(turns, chattemplate.Vars{BOS: f.bos, EOS: f.eos, AddGenerationPrompt: true, Extra: variables})
	if err != nil {
		return nil, err
	}
	e, err := f.encode(text, tokenizer.EncodeOptions{OmitSpecial: true})
	if err != nil {
		return nil, err
	}
	if len(d.pairs) == 0 {
		return e.IDs, nil
	}
	return d.reveal(f, text, e)
}

// disguises stand in for spellings of special tokens.
type disguises struct {
	prefix string   // of each disguise; it is random, so that no message has it
	pairs  []string // a disguise, its spelling, and so on
}

func (d *disguises) hideSpecial(f *textFormat, text string) (string, error) {
	e, err := f.encode(text, tokenizer.EncodeOptions{OmitSpecial: true})
	if err != nil {
		return "", err
	}
	var hidden strings.Builder
	done := 0
	for i, id := range e.IDs {
		if at := e.Offsets[i]; f.tokenizer.IsSpecial(id) && at.Start >= done {
			disguise := fmt.Sprintf("%sN%dN", d.prefix, len(d.pairs))
			d.pairs = append(d.pairs, disguise, text[at.Start:at.End])
			hidden.WriteString(text[done:at.Start] + disguise)
			done = at.End
		}
	}
	return hidden.String() + text[done:], nil
}

// reveal takes the encoding of a text with disguises. It encodes anew each stretch between two special tokens that has one.
func (d *disguises) reveal(f *textFormat, text string, e *tokenizer.Encoding) (ids []int32, err error) {
	undo := strings.NewReplacer(d.pairs...)
	for first, start := 0, 0; first < len(e.IDs); {
		next, end := len(e.IDs), len(text) // the next special token, and where its text starts
		if i := slices.IndexFunc(e.IDs[first:], f.tokenizer.IsSpecial); i >= 0 {
			next = first + i
			end = max(e.Offsets[next].Start, start)
		}
		stretch := e.IDs[first:next]
		if strings.Contains(text[start:end], d.prefix) {
			plain, err := f.encode(undo.Replace(text[start:end]), tokenizer.EncodeOptions{OmitSpecial: true, SpecialAsText: true})
			if err != nil {
				return nil, err
			}
			stretch = plain.IDs
		}
		if ids = append(ids, stretch...); next < len(e.IDs) {
			ids, start = append(ids, e.IDs[next]), e.Offsets[next].End
		}
		first = next + 1
	}
	return ids, nil
}
