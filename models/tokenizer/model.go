package tokenizer

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// A model splits a word into tokens.
type model interface {
	// split appends the pieces of a word, which is valid UTF-8 and not empty.
	split(w *workspace, dst []piece, word []byte) ([]piece, error)
}

// A piece is a token, and the bytes of its word that it stands for.
type piece struct{ id, start, end int32 }

// modelSpec is a model as tokenizer.json has it.
type modelSpec struct {
	Type         string          `json:"type"`
	Vocab        json.RawMessage `json:"vocab"`
	Merges       json.RawMessage `json:"merges"`
	Unknown      *string         `json:"unk_token"`
	UnknownID    *int32          `json:"unk_id"`
	Prefix       *string         `json:"continuing_subword_prefix"`
	Suffix       string          `json:"end_of_word_suffix"`
	MaxWordChars *int            `json:"max_input_chars_per_word"`
	Dropout      float64         `json:"dropout"`
	FuseUnknown  bool            `json:"fuse_unk"`
	ByteFallback bool            `json:"byte_fallback"`
	IgnoreMerges bool            `json:"ignore_merges"`
}

// kind returns the model's type, which older files leave to be told from its fields.
func (m *modelSpec) kind() string {
	switch {
	case m.Type != "":
		return m.Type
	case m.Merges != nil:
		return "BPE"
	case bytes.HasPrefix(m.Vocab, []byte("[")):
		return "Unigram"
	case m.MaxWordChars != nil:
		return "WordPiece"
	}
	return "WordLevel"
}

func newModel(spec *modelSpec) (model, *vocabulary, error) {
	var entries []entry
	var scores []float64
	var err error
	switch spec.kind() {
	case "Unigram":
		entries, scores, err = parseScores(spec.Vocab)
	case "BPE", "WordPiece", "WordLevel":
		entries, err = parseIDs(spec.Vocab)
	default:
		err = errUnknownType
	}
	if err != nil {
		return nil, nil, err
	}
	v, err := newVocabulary(entries)
	if err != nil {
		return nil, nil, err
	}
	var m model
	switch spec.kind() {
	case "Unigram":
		m, err = newUnigram(spec, v, entries, scores)
		m = cached{m}
	case "BPE":
		m, err = newBPE(spec, v)
		m = cached{m}
	case "WordPiece":
		m = newWordPiece(spec, v, entries)
	case "WordLevel":
		m = &wordLevel{v, v.id(valueOr(spec.Unknown, "<unk>"))}
	}
	return m, v, err
}

// appendUnknown appends the unknown token for a whole word. A vocabulary that lacks one is an error only when it is needed.
func appendUnknown(dst []piece, unknown int32, word []byte) ([]piece, error) {
	if unknown == noToken {
		return nil, noUnknownError(word)
	}
	return append(dst, piece{unknown, 0, int32(len(word))}), nil
}

func noUnknownError(s []byte) error {
	return fmt.Errorf("the vocabulary cannot spell %.100q, and has no unknown token", s)
}

// wordLevel is the model in which each word is one token.
type wordLevel struct {
	vocabulary *vocabulary
	unknown    int32
}

func (m *wordLevel) split(_ *workspace, dst []piece, word []byte) ([]piece, error) {
	if id := m.vocabulary.id(string(word)); id != noToken {
		return append(dst, piece{id, 0, int32(len(word))}), nil
	}
	return appendUnknown(dst, m.unknown, word)
}
