package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/models/llm"
)

const generateHelp = `
Usage: weft generate MODEL PROMPT [flags]

Prints the text that follows PROMPT, with no chat template. It takes the likeliest
token each time unless --temperature is given. A PROMPT of "-" is read from standard input.
` + modelHelp

// maxPrompt is the tokenizer's limit, which is far past any model's context.
const maxPrompt = 64 << 20

func generate(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft generate", generateHelp)
	settings := newLanguageFlags(flags, llm.GenerateOptions{MaxTokens: 128})
	operands, err := settings.parse(args, stdout)
	if err != nil {
		return err
	}
	if len(operands) != 2 {
		return flags.Misuse("generate needs a model and a prompt in quotes, and got %d arguments", len(operands))
	}
	prompt := operands[1]
	if prompt == standardStream {
		if prompt, err = readPrompt(os.Stdin); err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
	}
	return settings.withModel(ctx, operands[0], func(model *llm.Model) error {
		return printTokens(stdout, model.Generate(ctx, prompt, settings.sampling))
	})
}

// readPrompt returns a text, which must be UTF-8 unless a byte order mark says otherwise.
func readPrompt(r io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxPrompt+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxPrompt:
		return "", fmt.Errorf("it is larger than %d MiB", maxPrompt>>20)
	case !utf8.Valid(text) || slices.Contains(text, 0):
		return "", errors.New("it is not UTF-8 text: save it as UTF-8, or as UTF-16 with a byte order mark")
	}
	return string(text), nil
}

// printTokens writes text as it comes, and ends its line. A terminal gets no control characters that could command it.
func printTokens(w io.Writer, tokens iter.Seq2[llm.Token, error]) error {
	escapes, isStarted := isTerminal(w), false
	for token, err := range tokens {
		if err != nil {
			if isStarted {
				fmt.Fprintln(w)
			}
			return causeOf(err)
		}
		text := token.Text
		if escapes {
			text = printableLines(text)
		}
		if token.Finish != 0 {
			text += "\n"
		}
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
		if isStarted = true; token.Finish == llm.ContextFull {
			fmt.Fprintln(os.Stderr, "weft: the text ends here because the model's context is full")
		}
	}
	return nil
}

// printableLines is [cli.Printable], but keeps line ends and tabs.
func printableLines(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r == '\n' || r == '\t' {
			b.WriteRune(r)
		} else {
			b.WriteString(cli.Printable(string(r)))
		}
	}
	return b.String()
}
