// Package vocabulary converts between a tokenizer and the metadata in which a GGUF file keeps one.
//
// It knows two of llama.cpp's tokenizer models: "gpt2", which is byte-level BPE, and
// "llama", which is SentencePiece's BPE with byte fallback.
package vocabulary

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/tokenizer"
)

// keyPrefix begins every key of a vocabulary.
const keyPrefix = "tokenizer.ggml."

const (
	byteLevelModel     = "gpt2"
	sentencePieceModel = "llama"
)

// The types of token.
const (
	normal int32 = iota + 1
	unknown
	control     // stands for no text
	userDefined // is found in a text whole, before the text is split
	unused
	byteToken
)

const noToken = -1

// endsOfTurn are read as control tokens, as in llama.cpp, since some files give them the wrong type.
// llama.cpp counts "</s>" among them too, and so misreads that text with Qwen, in whose vocabulary it is an ordinary token.
var endsOfTurn = []string{"<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|end|>", "<end_of_turn>", "<|endoftext|>", "<|end_of_text|>"}

// FromGGUF returns a file's tokenizer, which adds BOS and EOS as the file says.
func FromGGUF(m gguf.Metadata) (*tokenizer.Tokenizer, error) {
	v, err := read(m)
	if err != nil {
		return nil, fmt.Errorf("the file's vocabulary: %w", err)
	}
	// The JSON streams, so that the tokenizer's copy of it is the only one.
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		buffer := bufio.NewWriter(w)
		v.writeJSON(buffer)
		w.CloseWithError(buffer.Flush())
	}()
	t, err := tokenizer.Load(r)
	if err != nil {
		return nil, fmt.Errorf("the file's vocabulary: %w", err)
	}
	return t, nil
}

// A vocabulary is the metadata, checked, with llama.cpp's defaults for what it leaves out.
type vocabulary struct {
	model  string
	tokens gguf.Strings
	types  []int32 // nil if all are normal

	merges       gguf.Strings // of a byte-level model
	preTokenizer preTokenizer
	scores       []float32 // of a SentencePiece model; nil if all are equal
	spacePrefix  bool

	bos, eos, unknown int
	addBOS, addEOS    bool
}

func read(m gguf.Metadata) (*vocabulary, error) {
	v := &vocabulary{bos: noToken, eos: noToken, unknown: noToken}
	var err error
	if v.model, err = m.String(keyPrefix + "model"); err != nil {
		return nil, err
	}
	switch v.model {
	case byteLevelModel:
		err = v.readByteLevel(m)
	case sentencePieceModel:
		v.unknown, v.bos, v.eos, v.addBOS, v.spacePrefix = 0, 1, 2, true, true
		err = optional(m.Bool, "add_space_prefix", &v.spacePrefix)
	default:
		err = fmt.Errorf("the tokenizer model %.40q is not supported: only %q and %q are", v.model, byteLevelModel, sentencePieceModel)
	}
	if err != nil {
		return nil, err
	}
	if v.tokens, err = m.Strings(keyPrefix + "tokens"); err != nil {
		return nil, err
	}
	err = cmp.Or(
		perToken(m, "token_type", v.tokens.Len(), &v.types), perToken(m, "scores", v.tokens.Len(), &v.scores),
		optional(m.Int, "bos_token_id", &v.bos), optional(m.Int, "eos_token_id", &v.eos), optional(m.Int, "unknown_token_id", &v.unknown),
		optional(m.Bool, "add_bos_token", &v.addBOS), optional(m.Bool, "add_eos_token", &v.addEOS),
	)
	if err == nil && (v.addBOS && !v.has(v.bos) || v.addEOS && !v.has(v.eos)) {
		err = fmt.Errorf("a token that it adds to every text is not among its %d: BOS is %d, and EOS %d", v.tokens.Len(), v.bos, v.eos)
	}
	return v, err
}

func (v *vocabulary) readByteLevel(m gguf.Metadata) (err error) {
	var name string
	if err := optional(m.String, "pre", &name); err != nil {
		return err
	}
	if v.preTokenizer, err = preTokenizerNamed(cmp.Or(name, "default")); err != nil {
		return err
	}
	v.addBOS = v.preTokenizer.addBOS
	v.merges, err = m.Strings(keyPrefix + "merges")
	return err
}

// optional leaves a value as it is if the metadata lacks its key.
func optional[T any](get func(key string) (T, error), key string, value *T) error {
	found, err := get(keyPrefix + key)
	if errors.Is(err, gguf.ErrNotFound) {
		return nil
	}
	*value = found
	return err
}

// perToken reads an optional array that has a number for each token.
func perToken[T int32 | float32](m gguf.Metadata, key string, tokens int, values *[]T) error {
	switch stored := m.Value(keyPrefix + key).(type) {
	case nil:
		return nil
	case []T:
		*values = stored
	case []int32: // as some files' scores are
		for _, n := range stored {
			*values = append(*values, T(n))
		}
	}
	if len(*values) < tokens {
		return fmt.Errorf("%s%s is not a %T with a value for each of the %d tokens", keyPrefix, key, *values, tokens)
	}
	return nil
}

func (v *vocabulary) has(id int) bool { return 0 <= id && id < v.tokens.Len() }

// token returns a token's spelling. One that JSON cannot hold, and so no text has, gets a name of its own.
func (v *vocabulary) token(id int) string {
	if s := v.tokens.At(id); s != "" && utf8.ValidString(s) {
		return s
	}
	return fmt.Sprintf("[EMPTY_%d]", id)
}

func (v *vocabulary) typeOf(id int) int32 {
	switch {
	case slices.Contains(endsOfTurn, v.tokens.At(id)):
		return control
	case v.types != nil:
		return v.types[id]
	case id == v.bos, id == v.eos:
		return control
	}
	return normal
}
