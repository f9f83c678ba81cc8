package vocabulary

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/tokenizer"
)

// description has the parts of a tokenizer.json that a Tokenizer does not tell.
type description struct {
	AddedTokens  []struct{ Content string } `json:"added_tokens"`
	Normalizer   *step
	PreTokenizer *step `json:"pre_tokenizer"`
	Model        struct {
		Type         string
		Merges       []merge
		Unknown      string `json:"unk_token"`
		ByteFallback bool   `json:"byte_fallback"`
		IgnoreMerges bool   `json:"ignore_merges"`
	}
}

// A step is a normalizer or a pre-tokenizer.
type step struct {
	Type                       string
	Normalizers, PreTokenizers []*step
	Pattern                    struct{ Regex, String string }
	Behavior, Content          string
	Invert                     bool
	IndividualDigits           bool   `json:"individual_digits"`
	UseRegex                   *bool  `json:"use_regex"`
	AddPrefixSpace             *bool  `json:"add_prefix_space"`
	PrependScheme              string `json:"prepend_scheme"`
}

// flatten lists the members of a sequence, however deep.
func (s *step) flatten() (steps []*step) {
	if s == nil {
		return nil
	}
	if s.Type != "Sequence" {
		return []*step{s}
	}
	for _, member := range slices.Concat(s.Normalizers, s.PreTokenizers) {
		steps = append(steps, member.flatten()...)
	}
	return steps
}

// A merge is two tokens with a space between them, as GGUF and older tokenizer.json files have it.
type merge string

func (m *merge) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(m))
	}
	var pair [2]string
	err := json.Unmarshal(data, &pair)
	*m = merge(pair[0] + " " + pair[1])
	return err
}

var bytePattern = regexp.MustCompile(`^<0x[0-9A-F]{2}>$`)

// ToGGUF returns the metadata for a tokenizer.json, with unused tokens up to the size of a
// model's embedding. The caller adds the ids of BOS and EOS, and whether to add them to a text.
func ToGGUF(tokenizerJSON []byte, size int) (gguf.Metadata, error) {
	t, err := tokenizer.Load(bytes.NewReader(tokenizerJSON))
	if err != nil {
		return nil, err
	}
	var d description
	if err := json.Unmarshal(bytes.TrimPrefix(tokenizerJSON, []byte("\uFEFF")), &d); err != nil {
		return nil, err
	}
	d.Model.Unknown = cmp.Or(d.Model.Unknown, "<unk>") // SentencePiece has one, even if the file has no use for it
	if t.VocabularySize() > size {
		return nil, fmt.Errorf("the tokenizer has %d tokens, and the model only %d", t.VocabularySize(), size)
	}
	var m gguf.Metadata
	switch {
	case d.Model.Type != "BPE" && d.Model.Merges == nil:
		err = fmt.Errorf("its model is %.40q, not BPE", d.Model.Type)
	case d.Model.ByteFallback:
		m, err = d.sentencePiece(t, size)
	default:
		m, err = d.byteLevel()
	}
	if err != nil {
		return nil, fmt.Errorf("GGUF cannot describe this tokenizer: %w", err)
	}
	tokens, types := d.tokens(t, size)
	m.Set(keyPrefix+"tokens", tokens)
	m.Set(keyPrefix+"token_type", types)
	return m, nil
}

func (d *description) tokens(t *tokenizer.Tokenizer, size int) (tokens []string, types []int32) {
	added := map[string]bool{}
	for _, token := range d.AddedTokens {
		added[token.Content] = true
	}
	for id := range int32(size) {
		token, found := t.Token(id)
		kind := normal
		switch {
		case !found:
			token, kind = fmt.Sprintf("[PAD%d]", id), unused
		case d.Model.ByteFallback && token == d.Model.Unknown:
			kind = unknown
		case t.IsSpecial(id):
			kind = control
		case added[token]:
			kind = userDefined
		case d.Model.ByteFallback && bytePattern.MatchString(token):
			kind = byteToken
		}
		tokens, types = append(tokens, token), append(types, kind)
	}
	return tokens, types
}

// byteLevel finds the name of the pre-tokenizer. GGUF has no place for Qwen's NFC, which changes few texts.
func (d *description) byteLevel() (gguf.Metadata, error) {
	var patterns []string
	spellsBytes := false
	for _, s := range slices.Concat(d.Normalizer.flatten(), d.PreTokenizer.flatten()) {
		switch {
		case s.Type == "NFC":
		case s.Type == "Digits" && s.IndividualDigits:
			patterns = append(patterns, digitPattern)
		case s.Type == "Split" && (s.Behavior == "Isolated" && !s.Invert || s.Behavior == "Removed" && s.Invert):
			patterns = append(patterns, strings.NewReplacer("\r", `\r`, "\n", `\n`).Replace(s.Pattern.Regex))
		case s.Type == "ByteLevel" && !isOn(s.AddPrefixSpace):
			if spellsBytes = true; isOn(s.UseRegex) {
				patterns = append(patterns, gpt2Pattern)
			}
		default:
			return nil, fmt.Errorf("it has a step of type %.40q", s.Type)
		}
	}
	i := slices.IndexFunc(preTokenizers, func(p preTokenizer) bool {
		return slices.Equal(p.patterns, patterns) && p.ignoreMerges == d.Model.IgnoreMerges
	})
	if i < 0 || !spellsBytes {
		return nil, errors.New("it splits text in a way that has no known name")
	}
	merges := make([]string, len(d.Model.Merges))
	for i, m := range d.Model.Merges {
		merges[i] = string(m)
	}
	return gguf.Metadata{
		{Key: keyPrefix + "model", Value: byteLevelModel},
		{Key: keyPrefix + "pre", Value: preTokenizers[i].names[0]},
		{Key: keyPrefix + "merges", Value: merges},
	}, nil
}

// isOn reads a flag that is true unless it is given.
func isOn(flag *bool) bool { return flag == nil || *flag }

// sentencePiece scores each token by the first merge that makes it.
func (d *description) sentencePiece(t *tokenizer.Tokenizer, size int) (gguf.Metadata, error) {
	spacePrefix := false
	for _, s := range slices.Concat(d.Normalizer.flatten(), d.PreTokenizer.flatten()) {
		switch {
		case s.Type == "Prepend":
			spacePrefix = true
		case s.Type == "Metaspace":
			spacePrefix = isOn(s.AddPrefixSpace) && s.PrependScheme != "never"
		case s.Type != "Replace" || s.Pattern.String != " " || s.Content != space:
			return nil, fmt.Errorf("it has a step of type %.40q", s.Type)
		}
	}
	scores := slices.Repeat([]float32{-float32(len(d.Model.Merges))}, size)
	for rank, m := range slices.Backward(d.Model.Merges) {
		if id, ok := t.ID(strings.Replace(string(m), " ", "", 1)); ok {
			scores[id] = float32(-rank)
		}
	}
	m := gguf.Metadata{
		{Key: keyPrefix + "model", Value: sentencePieceModel},
		{Key: keyPrefix + "pre", Value: "default"},
		{Key: keyPrefix + "add_space_prefix", Value: spacePrefix},
		{Key: keyPrefix + "scores", Value: scores},
	}
	if id, ok := t.ID(d.Model.Unknown); ok {
		m.Set(keyPrefix+"unknown_token_id", uint32(id))
	}
	return m, nil
}
