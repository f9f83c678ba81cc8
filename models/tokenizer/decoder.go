package tokenizer

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/pattern"
)

// A decoder is a step that turns a list of tokens into another, a token at a time. The text is the last list, joined.
type decoder struct {
	push  func(token string)
	flush func() // gives up what it holds at the end of the list; may be nil
}

// A newDecoder starts a decoder that gives its tokens to emit. An eager one holds back as little as it can.
type newDecoder func(emit func(token string), eager bool) decoder

// newDecoders builds the steps of decoding.
//
// Fuse and ByteLevel join their tokens into one, which would leave nothing to stream. So here they pass on fragments of
// that token, and only before a step that needs all of it are the fragments gathered.
func newDecoders(spec *component) ([]newDecoder, error) {
	if spec == nil {
		return []newDecoder{mapTokens(spaceBetween)}, nil
	}
	var steps []newDecoder
	fused, growth := false, 1
	err := spec.walk("decoder", func(c *component) error {
		if growth *= c.decoderGrowth(); growth > maxInsertion {
			return fmt.Errorf("with the steps before it, it could make a text over %d times as long", maxInsertion)
		}
		step, err := c.decoder()
		switch {
		case c.Type == "Fuse":
			fused = true
			return nil
		case fused && c.Type == "Strip":
			step = stripFragments(c.Content, c.Start, c.Stop)
		case fused && c.Type == "Replace" && utf8.RuneCountInString(valueOr(c.Pattern.String, "")) == 1:
		case fused:
			steps, fused = append(steps, gather), false
		}
		steps, fused = append(steps, step), fused || c.Type == "ByteLevel"
		return err
	})
	return steps, err
}

// decoderGrowth returns about how many times as long a decoder can make a text. A long chain could exhaust memory.
func (c *component) decoderGrowth() int {
	switch c.Type {
	case "Replace":
		if old := valueOr(c.Pattern.String, ""); old != "" {
			return max(1, (len(c.Content)+len(old)-1)/len(old))
		}
		return len(c.Content) + 1
	case "BPEDecoder", "CTC", "ByteLevel":
		return 2
	}
	return 1
}

func (c *component) decoder() (newDecoder, error) {
	switch c.Type {
	case "ByteLevel":
		return decodeByteLevel, nil
	case "ByteFallback":
		return decodeByteFallback, nil
	case "WordPiece":
		return decodeWordPiece(c.Prefix, c.Cleanup), nil
	case "BPEDecoder":
		return decodeSuffixes(c.Suffix), nil
	case "CTC":
		return decodeCTC(c.PadToken, c.WordDelimiter, c.Cleanup), nil
	case "Metaspace":
		scheme, err := c.prependScheme()
		return decodeMetaspace(c.Replacement, scheme != "never"), cmp.Or(err, checkOneCharacter("replacement", c.Replacement))
	case "Strip":
		if c.Start < 0 || c.Stop < 0 {
			return nil, fmt.Errorf("start is %d and stop is %d", c.Start, c.Stop)
		}
		return stripTokens(c.Content, c.Start, c.Stop), checkOneCharacter("content", c.Content)
	case "Replace":
		find, err := c.Pattern.finder()
		return replaceInTokens(find, c.Content), err
	}
	return nil, errUnknownType
}

// mapTokens makes a decoder that changes each token alone.
func mapTokens(change func(token string, first bool) string) newDecoder {
	return func(emit func(string), _ bool) decoder {
		first := true
		return decoder{push: func(token string) {
			emit(change(token, first))
			first = false
		}}
	}
}

func spaceBetween(token string, first bool) string {
	if first {
		return token
	}
	return " " + token
}

func gather(emit func(string), _ bool) decoder {
	var all strings.Builder
	return decoder{push: func(fragment string) { all.WriteString(fragment) }, flush: func() { emit(all.String()) }}
}

func decodeWordPiece(prefix string, cleanup bool) newDecoder {
	return mapTokens(func(token string, first bool) string {
		if rest, continues := strings.CutPrefix(token, prefix); continues && !first {
			token = rest
		} else {
			token = spaceBetween(token, first)
		}
		if cleanup {
			return closeUpEnglish(token)
		}
		return token
	})
}

// englishCleanups are applied in order.
var englishCleanups = [][2]string{
	{" .", "."}, {" ?", "?"}, {" !", "!"}, {" ,", ","}, {" ' ", "'"}, {" n't", "n't"}, {" 'm", "'m"}, {" do not", " don't"},
	{" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
}

// closeUpEnglish removes the spaces before punctuation and within contractions.
func closeUpEnglish(token string) string {
	for _, change := range englishCleanups {
		token = strings.ReplaceAll(token, change[0], change[1])
	}
	return token
}

// decodeMetaspace makes spaces of the marks. If encoding put one before the text, the first token loses all of its.
func decodeMetaspace(mark string, prepended bool) newDecoder {
	return mapTokens(func(token string, first bool) string {
		if first && prepended {
			return strings.ReplaceAll(token, mark, "")
		}
		return strings.ReplaceAll(token, mark, " ")
	})
}

// decodeSuffixes makes spaces of the marks that end words, except in the last token. So it holds each token back until
// it is known whether another follows.
func decodeSuffixes(suffix string) newDecoder {
	return func(emit func(string), _ bool) decoder {
		var held *string
		release := func(space string) {
			if held != nil {
				emit(strings.ReplaceAll(*held, suffix, space))
			}
		}
		return decoder{push: func(token string) { release(" "); held = &token }, flush: func() { release("") }}
	}
}

// decodeCTC drops the repeats and blanks of connectionist temporal classification, which speech models use.
func decodeCTC(blank, delimiter string, cleanup bool) newDecoder {
	return func(emit func(string), _ bool) decoder {
		previous := ""
		return decoder{push: func(token string) {
			if token == previous {
				return
			}
			previous, token = token, strings.ReplaceAll(token, blank, "")
			if cleanup {
				token = strings.ReplaceAll(closeUpEnglish(token), delimiter, " ")
			}
			if token != "" {
				emit(token)
			}
		}}
	}
}

func replaceInTokens(find finder, content string) newDecoder {
	return func(emit func(string), _ bool) decoder {
		var matcher pattern.Matcher
		var matches []span
		return decoder{push: func(token string) {
			matches = find(&matcher, matches[:0], []byte(token))
			var replaced strings.Builder
			done := 0
			for _, match := range matches {
				replaced.WriteString(token[done:match.Start])
				replaced.WriteString(content)
				done = match.End
			}
			emit(replaced.String() + token[done:])
		}}
	}
}

// stripTokens removes up to so many of a character from the start and the end of each token.
func stripTokens(char string, start, stop int) newDecoder {
	return mapTokens(func(token string, _ bool) string {
		token, _ = trimStart(token, char, start)
		return trimEnd(token, char, stop)
	})
}

// stripFragments is stripTokens for one token that comes in fragments.
func stripFragments(char string, start, stop int) newDecoder {
	return func(emit func(string), _ bool) decoder {
		left, held := start, "" // held would be stripped if the token ended here
		return decoder{push: func(fragment string) {
			if fragment, left = trimStart(fragment, char, left); fragment != "" {
				left = 0
			}
			fragment = held + fragment
			kept := trimEnd(fragment, char, stop)
			held = fragment[len(kept):]
			emit(kept)
		}}
	}
}

func trimStart(s, char string, limit int) (trimmed string, left int) {
	for ; limit > 0 && strings.HasPrefix(s, char); limit-- {
		s = s[len(char):]
	}
	return s, limit
}

func trimEnd(s, char string, limit int) string {
	for ; limit > 0 && strings.HasSuffix(s, char); limit-- {
		s = s[:len(s)-len(char)]
	}
	return s
}
