package tokenizer

import "unicode/utf8"

// Byte-level vocabularies, from GPT-2 on, spell each byte as a visible character. The visible characters of Latin-1
// stand for themselves, and the other 68 bytes are the characters from U+0100 on, in order.
var charOfByte, byteOfChar = byteAlphabet()

const (
	alphabetEnd   = 0x100 + 68
	notInAlphabet = -1
)

func byteAlphabet() (chars [256]rune, bytes [alphabetEnd]int16) {
	spare := rune(0x100)
	for b := range rune(256) {
		c := b
		if b <= ' ' || 0x7F <= b && b <= 0xA0 || b == 0xAD {
			c, bytes[b] = spare, notInAlphabet
			spare++
		}
		chars[b], bytes[c] = c, int16(b)
	}
	return chars, bytes
}

// gpt2Pattern is how the pre-tokenizer ByteLevel finds words.
const gpt2Pattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// spellBytes is the rewriter that replaces each byte with its character.
func spellBytes(_ *workspace, dst *text, src text) {
	bytes, origins := dst.bytes, dst.origins
	for i, b := range src.bytes {
		c, from := charOfByte[b], src.origins[i]
		bytes, origins = utf8.AppendRune(bytes, c), append(origins, from)
		if c >= utf8.RuneSelf { // The alphabet has no character of more than two bytes.
			origins = append(origins, from)
		}
	}
	dst.bytes, dst.origins = bytes, origins
}

// appendSpelled appends the bytes that a token spells. One with a character from outside the alphabet, as an added
// token may have, stands for itself.
func appendSpelled(dst []byte, token string) []byte {
	start := len(dst)
	for _, c := range token {
		if c >= alphabetEnd || byteOfChar[c] == notInAlphabet {
			return append(dst[:start], token...)
		}
		dst = append(dst, byte(byteOfChar[c]))
	}
	return dst
}
