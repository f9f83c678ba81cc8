package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/weftgpu/weft/models/tokenizer"
)

const (
	tokenizerFile        = "tokenizer.json"
	tokenizerConfigFile  = "tokenizer_config.json"
	specialTokensFile    = "special_tokens_map.json"
	generationConfigFile = "generation_config.json"
	templateFile         = "chat_template.jinja"
)

// A textFormat is all that a model says about text: its tokens, and how a conversation is written.
type textFormat struct {
	tokenizer *tokenizer.Tokenizer
	bos, eos  string  // the tokens that begin and end a text, as they are spelt; either may be empty
	ends      []int32 // the tokens that end generation
	template  string  // Jinja, or empty
}

func (f *textFormat) encode(text string, opts tokenizer.EncodeOptions) (*tokenizer.Encoding, error) {
	opts.MaxLength, opts.PadTo = tokenizer.Off, tokenizer.Off
	return f.tokenizer.Encode(text, opts)
}

// encodePrompt returns the tokens of a plain prompt, of which there is at least one.
func (f *textFormat) encodePrompt(prompt string) ([]int32, error) {
	e, err := f.encode(prompt, tokenizer.EncodeOptions{})
	if err != nil {
		return nil, err
	}
	if len(e.IDs) > 0 {
		return e.IDs, nil
	}
	if id, ok := f.tokenizer.ID(cmp.Or(f.bos, f.eos)); ok { // what comes before any text
		return []int32{id}, nil
	}
	return nil, invalid("the prompt is empty, and the model has no token that begins a text")
}

// checkLength refuses a text whose start alone is far past the context. To encode all of a huge
// one would take many seconds and much memory, only to learn the same.
func (f *textFormat) checkLength(text string, context int) error {
	const cutTokens = 64 // more than a word that is cut in two can add
	for size := 16 * context; size < len(text); size *= 2 {
		e, err := f.encode(text[:size], tokenizer.EncodeOptions{})
		if err != nil {
			return err
		}
		if len(e.IDs) > 2*context+cutTokens {
			return fmt.Errorf("%w: it has over %d tokens, and the model's context holds %d", ErrTooLong, 2*context, context)
		}
	}
	return nil
}

// isSpecialAmong reports whether a token is a special one, and so has no text, but is spelt as one of some strings.
func (f *textFormat) isSpecialAmong(id int32, spellings []string) bool {
	spelling, _ := f.tokenizer.Token(id)
	return f.tokenizer.IsSpecial(id) && slices.Contains(spellings, spelling)
}

func (f *textFormat) newStream() *tokenizer.Stream {
	return f.tokenizer.NewStream(tokenizer.DecodeOptions{OmitSpecial: true})
}

// readTextFormat reads the files that Transformers saves with a tokenizer.
func readTextFormat(files fs.FS) (*textFormat, error) {
	var settings struct {
		BOS      tokenName    `json:"bos_token"`
		EOS      tokenName    `json:"eos_token"`
		Template templateJSON `json:"chat_template"`
	}
	var generation struct {
		Ends tokenIDs `json:"eos_token_id"`
	}
	// In each pair, the second file overrides the first.
	err := cmp.Or(
		optional(readJSON(files, specialTokensFile, &settings)), optional(readJSON(files, tokenizerConfigFile, &settings)),
		readJSON(files, configFile, &generation), optional(readJSON(files, generationConfigFile, &generation)))
	template, templateErr := readText(files, templateFile)
	if err := cmp.Or(err, optional(templateErr)); err != nil {
		return nil, err
	}
	f := &textFormat{
		bos: string(settings.BOS), eos: string(settings.EOS), ends: generation.Ends,
		template: cmp.Or(string(template), string(settings.Template)),
	}
	if f.tokenizer, err = readTokenizer(files); err != nil {
		return nil, err
	}
	if id, ok := f.tokenizer.ID(f.eos); ok { // a model that was tuned for chat may name its end of turn only here
		f.ends = append(f.ends, id)
	}
	return f, nil
}

func readTokenizer(files fs.FS) (*tokenizer.Tokenizer, error) {
	file, err := files.Open(tokenizerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; save the model's tokenizer again with Transformers", tokenizerFile, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := tokenizer.Load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	return t, nil
}

// A tokenName is written as a string, or as an object with the string as its content.
type tokenName string

func (n *tokenName) UnmarshalJSON(text []byte) error {
	var object struct{ Content string }
	if json.Unmarshal(text, &object) != nil {
		return json.Unmarshal(text, (*string)(n))
	}
	*n = tokenName(object.Content)
	return nil
}

// tokenIDs are written as a list, or as one number.
type tokenIDs []int32

func (ids *tokenIDs) UnmarshalJSON(text []byte) error {
	var one *int32
	if json.Unmarshal(text, &one) != nil {
		return json.Unmarshal(text, (*[]int32)(ids))
	}
	if one != nil {
		*ids = tokenIDs{*one}
	}
	return nil
}

// A templateJSON is written as a string, or as a list of named templates of which one is the default.
type templateJSON string

func (t *templateJSON) UnmarshalJSON(text []byte) error {
	var list []struct{ Name, Template string }
	if json.Unmarshal(text, &list) != nil {
		return json.Unmarshal(text, (*string)(t))
	}
	for _, entry := range list {
		if entry.Name == "default" {
			*t = templateJSON(entry.Template)
		}
	}
	return nil
}
