package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"
)

// A component is a normalizer, pre-tokenizer, post-processor or decoder as tokenizer.json has it. Each type uses a few of
// the fields. A pointer is a field whose absence does not mean zero.
type component struct {
	Type string `json:"type"`

	// Sequence
	Normalizers   []*component `json:"normalizers"`
	PreTokenizers []*component `json:"pretokenizers"`
	Processors    []*component `json:"processors"`
	Decoders      []*component `json:"decoders"`

	// BertNormalizer
	CleanText          bool  `json:"clean_text"`
	HandleChineseChars bool  `json:"handle_chinese_chars"`
	StripAccents       *bool `json:"strip_accents"`
	Lowercase          bool  `json:"lowercase"`

	// Precompiled and Prepend
	Charsmap []byte `json:"precompiled_charsmap"`
	Prepend  string `json:"prepend"`

	// Strip, as a normalizer and as a decoder
	StripLeft  bool `json:"strip_left"`
	StripRight bool `json:"strip_right"`
	Start      int  `json:"start"`
	Stop       int  `json:"stop"`

	// Replace and the pre-tokenizers that split
	Pattern          patternSpec `json:"pattern"`
	Content          string      `json:"content"`
	Behavior         behavior    `json:"behavior"`
	Invert           bool        `json:"invert"`
	Delimiter        string      `json:"delimiter"`
	IndividualDigits bool        `json:"individual_digits"`
	Length           *int        `json:"length"`

	// ByteLevel and Metaspace
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	TrimOffsets    *bool  `json:"trim_offsets"`
	UseRegex       *bool  `json:"use_regex"`
	Replacement    string `json:"replacement"`
	PrependScheme  string `json:"prepend_scheme"`
	Split          *bool  `json:"split"`

	// The post-processors
	CLS           []any                            `json:"cls"`
	SEP           []any                            `json:"sep"`
	Single        []templatePieceSpec              `json:"single"`
	Pair          []templatePieceSpec              `json:"pair"`
	SpecialTokens map[string]struct{ IDs []int32 } `json:"special_tokens"`

	// The decoders WordPiece, BPEDecoder and CTC
	Prefix        string `json:"prefix"`
	Suffix        string `json:"suffix"`
	Cleanup       bool   `json:"cleanup"`
	PadToken      string `json:"pad_token"`
	WordDelimiter string `json:"word_delimiter_token"`
}

var errUnknownType = errors.New("this type is not supported")

// walk calls visit for c, or for each member in turn if c is a Sequence. Errors get the role and type of their component.
func (c *component) walk(role string, visit func(*component) error) error {
	if c == nil {
		return nil
	}
	if c.Type != "Sequence" {
		if err := visit(c); err != nil {
			return fmt.Errorf("%s %q: %w", role, c.Type, err)
		}
		return nil
	}
	members := map[string][]*component{
		"normalizer": c.Normalizers, "pre_tokenizer": c.PreTokenizers, "post_processor": c.Processors, "decoder": c.Decoders,
	}[role]
	if members == nil {
		return fmt.Errorf("%s %q: it has no list of members", role, c.Type)
	}
	for _, member := range members {
		if err := member.walk(role, visit); err != nil {
			return err
		}
	}
	return nil
}

// prependScheme returns where a Metaspace puts its replacement before a text. Older files have add_prefix_space instead.
func (c *component) prependScheme() (string, error) {
	if !valueOr(c.AddPrefixSpace, true) {
		if cmp.Or(c.PrependScheme, "never") != "never" {
			return "", fmt.Errorf("add_prefix_space is false, but prepend_scheme is %q", c.PrependScheme)
		}
		return "never", nil
	}
	switch scheme := cmp.Or(c.PrependScheme, "always"); scheme {
	case "always", "first", "never":
		return scheme, nil
	default:
		return "", fmt.Errorf("prepend_scheme %q is not supported", scheme)
	}
}

func checkOneCharacter(field, value string) error {
	if utf8.RuneCountInString(value) != 1 {
		return fmt.Errorf("%s is %q, which is not one character", field, value)
	}
	return nil
}

func valueOr[T any](p *T, absent T) T {
	if p == nil {
		return absent
	}
	return *p
}
