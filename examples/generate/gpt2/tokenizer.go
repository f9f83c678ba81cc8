package gpt2

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const endOfText = "<|endoftext|>"

// wordPattern is GPT-2's, less a look-ahead that nextWord stands in for.
var wordPattern = regexp.MustCompile(
	`^(?:'(?:[stmd]|re|ve|ll)| ?\pL+| ?\pN+| ?[^\t-\r\x{85}\pZ\pL\pN]+|([\t-\r\x{85}\pZ]+))`)

// specialPattern matches the tokens that no merge makes, such as endOfText and "[PAD]".
var specialPattern = regexp.MustCompile(`^(<.+>|\[.+\])$`)

// A Tokenizer is GPT-2's byte-pair encoding. It can encode any bytes.
type Tokenizer struct {
	pieces []string // each token's bytes
	bytes  [256]int32
	merges map[[2]int32]merge
	end    int32
}

// A merge joins two tokens. Lower ranks go first.
type merge struct{ rank, id int32 }

// LoadTokenizer reads the tokenizer alone.
func LoadTokenizer(files fs.FS) (*Tokenizer, error) {
	t := new(Tokenizer)
	var vocabulary map[string]int32
	if err := parseJSON(files, "vocab.json", &vocabulary, func() error { return t.addPieces(vocabulary) }); err != nil {
		return nil, err
	}
	merges, err := fs.ReadFile(files, "merges.txt")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(merges), "\ufeff"), "\r", ""), "\n")
	if err := t.addMerges(vocabulary, lines); err != nil {
		return nil, fmt.Errorf("merges.txt: %w", err)
	}
	return t, nil
}

// parseJSON decodes a file into v, and then calls check.
func parseJSON(files fs.FS, name string, v any, check func() error) error {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	if err = json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), v); err == nil {
		err = check()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (t *Tokenizer) addMerges(vocabulary map[string]int32, lines []string) error {
	t.merges = make(map[[2]int32]merge, len(lines))
	merged := make([]bool, len(t.pieces))
	for rank, line := range lines {
		if line == "" || strings.HasPrefix(line, "#version") {
			continue
		}
		left, right, _ := strings.Cut(line, " ")
		a, okA := vocabulary[left]
		b, okB := vocabulary[right]
		id, ok := vocabulary[left+right]
		if !okA || !okB || !ok {
			return fmt.Errorf("line %d does not join two tokens of vocab.json", rank+1)
		}
		t.merges[[2]int32{a, b}], merged[id] = merge{int32(rank), id}, true
	}
	// A list that is cut short would work, and give the wrong tokens.
	missing := 0
	for id, piece := range t.pieces {
		if len(piece) > 1 && !merged[id] && !specialPattern.MatchString(piece) {
			missing++
		}
	}
	if missing > 0 {
		return fmt.Errorf("the file has %d merges, but vocab.json needs %d", len(t.merges), len(t.merges)+missing)
	}
	return nil
}

func (t *Tokenizer) addPieces(vocabulary map[string]int32) error {
	t.pieces = make([]string, len(vocabulary))
	var ok bool
	if t.end, ok = vocabulary[endOfText]; !ok {
		return errors.New("it lacks " + endOfText)
	}
	byteOf := make(map[rune]byte, 256)
	for b, letter := range alphabet() {
		byteOf[letter] = byte(b)
		if t.bytes[b], ok = vocabulary[string(letter)]; !ok {
			return fmt.Errorf("it lacks a token for the byte %#02x", b)
		}
	}
	for spelling, id := range vocabulary {
		if id < 0 || int(id) >= len(t.pieces) {
			return fmt.Errorf("the token %q has the id %d, which is out of range", spelling, id)
		}
		var piece []byte
		for _, letter := range spelling {
			piece = append(piece, byteOf[letter])
		}
		t.pieces[id] = string(piece)
	}
	return nil
}

// alphabet returns the letter with which the files spell each byte: the byte's
// own Latin-1 character if that is visible, else the next unused one from 256.
func alphabet() (letters [256]rune) {
	unused := rune(256)
	for b := range rune(256) {
		if letters[b] = b; b == ' ' || !unicode.IsPrint(b) {
			letters[b] = unused
			unused++
		}
	}
	return letters
}

// End returns the token that separates documents.
func (t *Tokenizer) End() int32 { return t.end }

// Encode returns the tokens of text.
func (t *Tokenizer) Encode(text string) []int32 {
	var ids []int32
	for i, document := range strings.Split(text, endOfText) {
		if i > 0 {
			ids = append(ids, t.end)
		}
		for document != "" {
			word := nextWord(document)
			ids, document = append(ids, t.encodeWord(word)...), document[len(word):]
		}
	}
	return ids
}

func nextWord(text string) string {
	match := wordPattern.FindStringSubmatch(text)
	word, blank := match[0], match[1] != ""
	// A run of white space leaves its last character to the word that follows.
	if _, last := utf8.DecodeLastRuneInString(word); blank && last < len(word) && len(word) < len(text) {
		return word[:len(word)-last]
	}
	return word
}

func (t *Tokenizer) encodeWord(word string) []int32 {
	ids := make([]int32, len(word))
	for i := range ids {
		ids[i] = t.bytes[word[i]]
	}
	for {
		pair, ok := t.bestPair(ids)
		if !ok {
			return ids
		}
		joined := ids[:0]
		for i := 0; i < len(ids); i++ {
			id := ids[i]
			if i+1 < len(ids) && [2]int32(ids[i:]) == pair {
				id = t.merges[pair].id
				i++
			}
			joined = append(joined, id)
		}
		ids = joined
	}
}

// bestPair finds the neighbours that merge first.
func (t *Tokenizer) bestPair(ids []int32) (best [2]int32, found bool) {
	var rank int32
	for i := range len(ids) - 1 {
		pair := [2]int32(ids[i:])
		if m, ok := t.merges[pair]; ok && (!found || m.rank < rank) {
			best, rank, found = pair, m.rank, true
		}
	}
	return best, found
}

// Decode returns the bytes of tokens. A character may span several tokens.
func (t *Tokenizer) Decode(ids ...int32) string {
	var b strings.Builder
	for _, id := range ids {
		b.WriteString(t.pieces[id])
	}
	return b.String()
}
