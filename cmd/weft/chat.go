package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/models/llm"
)

const chatHelp = `
Usage: weft chat MODEL [flags]

Answers each line of standard input, and remembers the conversation. A line that ends
in \ goes on in the next, and the line /clear starts afresh. Ctrl-C stops an answer and
keeps the conversation. To leave, press Ctrl-D, or Ctrl-C twice at the prompt.
` + modelHelp

func chat(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft chat", chatHelp)
	settings := newLanguageFlags(flags, llm.GenerateOptions{Temperature: 0.7, TopK: 40, TopP: 0.95, MinP: 0.05})
	system := flags.String("system", "", "start with this system `prompt`")
	templateFile := flags.String("template", "", "use the Jinja in this `file` in place of the model's chat template")
	operands, err := settings.parse(args, stdout)
	if err != nil {
		return err
	}
	if len(operands) != 1 {
		return flags.Misuse("chat needs a model, and got %d arguments", len(operands))
	}
	if *templateFile != "" {
		lines, err := readLines(*templateFile)
		if err != nil {
			return err
		}
		settings.loading.ChatTemplate = strings.Join(lines, "\n") + "\n"
	}
	return settings.withModel(ctx, operands[0], func(model *llm.Model) error {
		c := &chatLoop{model: model, sampling: settings.sampling, out: stdout, isInteractive: isTerminal(os.Stdin)}
		if *system != "" {
			c.start.Messages = []llm.Message{{Role: "system", Content: *system}}
		}
		// From here on an interrupt is the chat's, and no longer ends the program's context.
		c.interrupts = make(chan os.Signal, 1)
		signal.Reset(os.Interrupt)
		signal.Notify(c.interrupts, os.Interrupt)
		defer signal.Stop(c.interrupts)
		return c.run(ctx, os.Stdin)
	})
}

// A chatLoop passes messages to a model, and prints its answers.
type chatLoop struct {
	model    *llm.Model
	start    llm.ConversationOptions
	sampling llm.GenerateOptions

	out           io.Writer
	interrupts    chan os.Signal
	isInteractive bool // a person is typing, and so gets prompts and can go on after a message that was too long
}

// A typedMessage is a message, or why there are no more.
type typedMessage struct {
	text string
	err  error
}

func (c *chatLoop) run(ctx context.Context, input io.Reader) error {
	conversation, err := c.model.NewConversation(c.start)
	if err != nil {
		return err
	}
	defer func() { conversation.Close() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages := make(chan typedMessage)
	go readMessages(ctx, input, messages) // apart, since nothing can interrupt a read of a terminal
	for {
		text, err := c.await(ctx, messages)
		switch {
		case errors.Is(err, io.EOF):
			c.prompt("\n")
			return nil
		case err != nil || strings.TrimSpace(text) == "":
		case strings.TrimSpace(text) == "/clear":
			conversation.Close()
			conversation, err = c.model.NewConversation(c.start)
		default:
			err = c.answer(ctx, conversation, text)
		}
		if errors.Is(err, llm.ErrTooLong) && c.isInteractive {
			c.prompt(fmt.Sprintf("weft: %v; /clear starts afresh\n", err))
		} else if err != nil {
			return err
		}
	}
}

// prompt writes to standard error, so that standard output has the answers alone.
func (c *chatLoop) prompt(text string) {
	if c.isInteractive {
		fmt.Fprint(os.Stderr, text)
	}
}

// await waits for the next message. One interrupt is not enough to leave, since it may have
// been meant for an answer that had just ended.
func (c *chatLoop) await(ctx context.Context, messages <-chan typedMessage) (string, error) {
	c.prompt("> ")
	for isWarned := false; ; isWarned = true {
		select {
		case m := <-messages:
			return m.text, m.err
		case <-ctx.Done():
			return "", ctx.Err()
		case <-c.interrupts:
			if isWarned {
				return "", context.Canceled
			}
			c.prompt("\nPress Ctrl-C again to leave.\n> ")
		}
	}
}

// answer prints a reply, until it ends or is interrupted.
func (c *chatLoop) answer(ctx context.Context, conversation *llm.Conversation, text string) error {
	turn, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- printTokens(c.out, conversation.Reply(turn, text, c.sampling)) }()
	for {
		select {
		case <-c.interrupts:
			stop()
		case err := <-done:
			c.prompt("\n")
			if errors.Is(err, context.Canceled) {
				return ctx.Err()
			}
			return err
		}
	}
}

// readMessages sends each line, or each run of lines joined by backslashes, and then an error.
func readMessages(ctx context.Context, input io.Reader, messages chan<- typedMessage) {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxPrompt)
	for {
		var m typedMessage
		var parts []string
		for goesOn := true; goesOn && lines.Scan(); {
			var part string
			part, goesOn = strings.CutSuffix(lines.Text(), `\`)
			parts = append(parts, part)
		}
		if m.text = strings.Join(parts, "\n"); lines.Err() != nil {
			m.err = fmt.Errorf("standard input: %w", lines.Err())
		} else if parts == nil {
			m.err = io.EOF
		}
		select {
		case messages <- m:
		case <-ctx.Done():
		}
		if m.err != nil || ctx.Err() != nil {
			return
		}
	}
}
