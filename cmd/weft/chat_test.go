//go:build !js

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
)

func tinyChat(t *testing.T, out io.Writer, tokens int) *chatLoop {
	t.Helper()
	model, err := llm.Open(t.Context(), testenv.CPU(t), tinyGGUF, llm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	return &chatLoop{model: model, sampling: llm.GenerateOptions{MaxTokens: tokens}, out: out, interrupts: make(chan os.Signal)}
}

// answersTo returns what a conversation that starts with some messages says to each of the texts, as chat prints it.
func answersTo(t *testing.T, c *chatLoop, messages []llm.Message, texts ...string) string {
	t.Helper()
	conversation, err := c.model.NewConversation(llm.ConversationOptions{Messages: messages})
	var out strings.Builder
	for _, text := range texts {
		err = errors.Join(err, printTokens(&out, conversation.Reply(t.Context(), text, c.sampling)))
	}
	if conversation.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestChatAnswersEachMessage(t *testing.T) {
	var out strings.Builder
	c := tinyChat(t, &out, 10)
	err := c.run(t.Context(), strings.NewReader("the cat\r\n\nsat\\\non\n/clear\nthe mat"))
	if want := answersTo(t, c, nil, "the cat", "sat\non") + answersTo(t, c, nil, "the mat"); err != nil || out.String() != want {
		t.Errorf("got %q and %v, want %q", out.String(), err, want)
	}
	if err := c.run(t.Context(), strings.NewReader(strings.Repeat("x", 700))); !errors.Is(err, llm.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

// An impatientReader is a user who presses Ctrl-C at the third token.
type impatientReader struct {
	writes     []string
	interrupts chan<- os.Signal
}

func (r *impatientReader) Write(p []byte) (int, error) {
	if r.writes = append(r.writes, string(p)); len(r.writes) == 3 {
		r.interrupts <- os.Interrupt
		r.interrupts <- os.Interrupt // which is taken only once the first has had its effect
	}
	return len(p), nil
}

func TestAnInterruptStopsTheAnswerAndKeepsTheConversation(t *testing.T) {
	user := new(impatientReader)
	c := tinyChat(t, user, 30)
	user.interrupts = c.interrupts
	if err := c.run(t.Context(), strings.NewReader("the cat\nthe mat\n")); err != nil {
		t.Fatal(err)
	}
	begun := strings.Join(user.writes[:3], "")
	want := begun + "\n" + answersTo(t, c, []llm.Message{{Role: "user", Content: "the cat"}, {Role: "assistant", Content: begun}}, "the mat")
	if got := strings.Join(user.writes, ""); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTwoInterruptsAtThePromptLeave(t *testing.T) {
	c := tinyChat(t, io.Discard, 1)
	input, typing := io.Pipe()
	defer typing.Close()
	done := make(chan error)
	go func() { done <- c.run(t.Context(), input) }()
	c.interrupts <- os.Interrupt
	c.interrupts <- os.Interrupt
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestChatRefusals(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cpu")
	fail(t, "chat needs a model", "chat")
	fail(t, "absent.jinja", "chat", tinyGGUF, "--template", "absent.jinja")
}
