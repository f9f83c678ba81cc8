package llm

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/weftgpu/weft/models/llm/internal/chattemplate"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string // "system", "user" or "assistant", or another that the model's template knows
	Content string
}

// ConversationOptions start a conversation. With the zero value it is empty.
type ConversationOptions struct {
	// Messages are what has been said so far, such as a system prompt or a saved conversation.
	Messages []Message

	// Variables are passed to the chat template, such as Qwen3's "enable_thinking".
	Variables map[string]any
}

// A Conversation is a chat with a model. It keeps its cache from turn to turn, so a reply costs
// only the tokens that are new. It is for one goroutine at a time; a model can hold many at once.
type Conversation struct {
	model      *Model
	template   *chattemplate.Template
	variables  map[string]any
	messages   []Message
	decoder    *Decoder
	isReplying atomic.Bool
}

// NewConversation starts a conversation, which is written in the model's chat template. It is an
// error if the model has none, as is usual for one that was not tuned for chat.
func (m *Model) NewConversation(opts ConversationOptions) (*Conversation, error) {
	if !m.isLoaded() {
		return nil, errNilToRun
	}
	if m.text.template == "" {
		return nil, errors.New("the model has no chat template: use one that was tuned for chat, or give it a template")
	}
	template, err := chattemplate.Parse(m.text.template)
	if err != nil {
		return nil, fmt.Errorf("the model's chat template cannot be read: %w", err)
	}
	return &Conversation{
		model: m, template: template, decoder: m.NewDecoder(),
		variables: maps.Clone(opts.Variables), messages: slices.Clone(opts.Messages),
	}, nil
}

// Close frees the conversation's cache. Its messages can still be read.
func (c *Conversation) Close() {
	if c != nil {
		c.decoder.Close()
	}
}

// Messages returns a copy of all that has been said.
func (c *Conversation) Messages() []Message {
	if c == nil {
		return nil
	}
	return slices.Clone(c.messages)
}

// Reply gives the model a user's message, and returns its answer as [Model.Generate] does.
// Text in a message that spells a special token stays text.
//
// Once the first token has come, the message and the answer are part of the conversation. If the caller
// breaks off or the context ends, the answer stays as far as it got, and the conversation can go on.
// An error before the first token, such as [ErrTooLong], leaves the conversation as it was.
func (c *Conversation) Reply(ctx context.Context, text string, opts GenerateOptions) iter.Seq2[Token, error] {
	return iterate(func(emit func(Token) bool) error {
		if ctx == nil || c == nil || c.model == nil {
			return errNilToRun
		}
		if c.isReplying.Swap(true) {
			return invalid("the conversation is in the middle of another reply")
		}
		defer c.isReplying.Store(false)

		if err := c.model.text.checkLength(text, c.model.ContextLength()); err != nil {
			return err
		}
		asked := append(slices.Clip(c.messages), Message{"user", text})
		prompt, err := c.model.text.encodeChat(c.template, asked, c.variables)
		if err != nil {
			return err
		}
		answered := append(slices.Clip(asked), Message{Role: "assistant"})
		var answer strings.Builder
		return c.model.generate(ctx, c.decoder, prompt, c.model.text.newStream(), &opts, func(t Token) bool {
			answer.WriteString(t.Text)
			c.messages, answered[len(asked)].Content = answered, answer.String()
			return emit(t)
		})
	})
}
