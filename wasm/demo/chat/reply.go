//go:build js

package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/wasm"
)

// repetitionPenalty keeps a small model from going round in circles. Nothing is drawn at random.
const repetitionPenalty = 1.1

// An update is how far an answer has got.
type update struct {
	Text   string  // to add to it
	Tokens int     // so far
	Rate   float64 // tokens a second, leaving out the first, which waits for the prompt to be read
}

// reply continues a conversation, and reports each token. It returns why the answer
// ended: "end", "limit" or "full", or "too long" if the question did not fit.
func (c *chat) reply(ctx context.Context, history []llm.Message, question string, maxTokens int) (ending string, err error) {
	if !slices.Equal(history, c.conversation.Messages()) {
		c.conversation.Close()
		if c.conversation, err = c.model.NewConversation(llm.ConversationOptions{Messages: history}); err != nil {
			return "", err
		}
	}
	var (
		u     update
		first time.Time
		last  llm.Token
	)
	opts := llm.GenerateOptions{MaxTokens: maxTokens, RepetitionPenalty: repetitionPenalty}
	for token, err := range c.conversation.Reply(&attentive{Context: ctx, heard: time.Now()}, question, opts) {
		if errors.Is(err, llm.ErrTooLong) {
			return "too long", nil
		} else if err != nil {
			return "", err
		}
		if u.Tokens == 0 {
			first = time.Now()
		} else {
			u.Rate = float64(u.Tokens) / max(time.Since(first), time.Millisecond).Seconds()
		}
		u.Text, u.Tokens, last = token.Text, u.Tokens+1, token
		if err := wasm.Progress(ctx, u); err != nil {
			return "", err
		}
	}
	return map[llm.Finish]string{llm.EndOfText: "end", llm.TokenLimit: "limit", llm.ContextFull: "full"}[last.Finish], nil
}

// An attentive context gives the event loop a turn now and then, when it is asked whether it has ended.
// The CPU never waits while it reads a long prompt, so a stop would otherwise arrive only after all of it.
type attentive struct {
	context.Context
	heard time.Time
}

func (a *attentive) Err() error {
	if time.Since(a.heard) > time.Second/4 {
		_ = wasm.Progress(a.Context, (*update)(nil)) // it fails only if the context has ended
		a.heard = time.Now()
	}
	return a.Context.Err()
}
