package tokenizer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

// A postProcessor is what every kind in tokenizer.json comes down to: it may trim offsets, and it lays out the tokens.
type postProcessor struct {
	trims        []trim
	single, pair template
}

// A template is the order of the texts and the special tokens.
type template []templatePiece

type templatePiece struct {
	sequence int32 // which text, or noSequence
	id       int32 // the special token, for noSequence
	typeID   int32
}

type templatePieceSpec struct {
	Sequence, SpecialToken *struct {
		ID     string `json:"id"`
		TypeID int32  `json:"type_id"`
	}
}

func newPostProcessor(spec *component) (postProcessor, error) {
	first, second := templatePiece{sequence: 0}, templatePiece{sequence: 1, typeID: 1}
	p := postProcessor{single: template{first}, pair: template{first, second}}
	hasTemplate := false
	err := spec.walk("post_processor", func(c *component) (err error) {
		if (c.Type == "ByteLevel" || c.Type == "RobertaProcessing") && valueOr(c.TrimOffsets, true) {
			p.trims = append(p.trims, trim{keepPrefix: valueOr(c.AddPrefixSpace, true)})
		}
		switch c.Type {
		case "ByteLevel":
			return nil
		case "BertProcessing", "RobertaProcessing":
			p.single, p.pair, err = bertTemplates(c)
		case "TemplateProcessing":
			var pairErr error
			p.single, err = c.template(c.Single)
			p.pair, pairErr = c.template(c.Pair)
			err = cmp.Or(err, pairErr, p.single.check(1))
		default:
			return errUnknownType
		}
		if hasTemplate {
			return errors.New("a second post-processor that adds special tokens is not supported")
		}
		hasTemplate = true
		return err
	})
	return p, err
}

func bertTemplates(c *component) (single, pair template, err error) {
	cls, clsErr := specialPiece("cls", c.CLS)
	sep, sepErr := specialPiece("sep", c.SEP)
	single = template{cls, {sequence: 0}, sep}
	if c.Type == "RobertaProcessing" {
		pair = slices.Concat(single, template{sep, {sequence: 1}, sep})
	} else {
		pair = slices.Concat(single, template{{sequence: 1, typeID: 1}, {sequence: noSequence, id: sep.id, typeID: 1}})
	}
	return single, pair, cmp.Or(clsErr, sepErr)
}

// specialPiece reads ["token", id].
func specialPiece(field string, value []any) (templatePiece, error) {
	if len(value) == 2 {
		if id, ok := value[1].(float64); ok && 0 <= id && id <= math.MaxInt32 && id == math.Trunc(id) {
			return templatePiece{sequence: noSequence, id: int32(id)}, nil
		}
	}
	return templatePiece{}, fmt.Errorf("%s is not a token and its id", field)
}

// maxTemplateLength is far more than real templates have, which is about five.
const maxTemplateLength = 1024

func (c *component) template(pieces []templatePieceSpec) (template, error) {
	var t template
	for _, piece := range pieces {
		switch text, special := piece.Sequence, piece.SpecialToken; {
		case text != nil && (text.ID == "A" || text.ID == "B"):
			t = append(t, templatePiece{sequence: int32(text.ID[0] - 'A'), typeID: text.TypeID})
		case special != nil:
			token, ok := c.SpecialTokens[special.ID]
			if !ok || slices.ContainsFunc(token.IDs, func(id int32) bool { return id < 0 }) {
				return nil, fmt.Errorf("special_tokens has no valid ids for %.100q", special.ID)
			}
			for _, id := range token.IDs {
				t = append(t, templatePiece{sequence: noSequence, id: id, typeID: special.TypeID})
			}
		default:
			return nil, errors.New("a piece of a template is neither a SpecialToken nor the Sequence A or B")
		}
		if len(t) > maxTemplateLength {
			return nil, fmt.Errorf("a template has more than %d tokens", maxTemplateLength)
		}
	}
	return t, nil
}

// check makes sure that a template has a place for each of so many texts, and for no other.
func (t template) check(texts int) error {
	var used [2]bool
	for _, piece := range t {
		if piece.sequence != noSequence {
			used[piece.sequence] = true
		}
	}
	if used != [2]bool{true, texts == 2} {
		return fmt.Errorf("the template for %s does not have the places for it", [...]string{"one text", "a pair"}[texts-1])
	}
	return nil
}

func (t template) specialCount(omitSpecial bool) int {
	return t.length([][]token{nil, nil}, omitSpecial)
}

func (t template) length(sequences [][]token, omitSpecial bool) (n int) {
	for _, piece := range t {
		if piece.sequence != noSequence {
			n += len(sequences[piece.sequence])
		} else if !omitSpecial {
			n++
		}
	}
	return n
}

func (t template) appendTo(e *Encoding, sequences [][]token, omitSpecial bool) {
	for _, piece := range t {
		if piece.sequence != noSequence {
			for _, token := range sequences[piece.sequence] {
				e.append(token.id, piece.typeID, 1, piece.sequence, token.origin)
			}
		} else if !omitSpecial {
			e.append(piece.id, piece.typeID, 1, noSequence, origin{})
		}
	}
}

// A trim takes the spaces that tokens begin and end with out of their offsets.
type trim struct {
	keepPrefix bool // A single space before the first token was put there by the pre-tokenizer, and is not in the text.
}

// apply moves the offsets by characters of the text, as the reference does when it is called from Python.
func (t trim) apply(tokens []token, text string) {
	for i := range tokens {
		token := &tokens[i]
		leading := token.leading
		if t.keepPrefix && leading == 1 && (i == 0 || token.start == 0) {
			leading = 0
		}
		for ; leading > 0 && token.start < token.end; leading-- {
			_, size := utf8.DecodeRuneInString(text[token.start:])
			token.start += int32(size)
		}
		end, trailing := token.end, token.trailing
		for ; trailing > 0 && end > 0; trailing-- {
			_, size := utf8.DecodeLastRuneInString(text[:end])
			end -= int32(size)
		}
		if trailing == 0 {
			token.end = max(end, token.start)
		}
	}
}

// countSpaces returns how many spaces a token begins and ends with, be they real or spelled as bytes.
func countSpaces(token []byte) (leading, trailing int32) {
	space := charset.Space()
	isSpace := func(c rune) bool { return c == charOfByte[' '] || space.Has(c) }
	start, end := len(token)-len(bytes.TrimLeftFunc(token, isSpace)), len(bytes.TrimRightFunc(token, isSpace))
	return int32(utf8.RuneCount(token[:start])), int32(utf8.RuneCount(token[end:]))
}
