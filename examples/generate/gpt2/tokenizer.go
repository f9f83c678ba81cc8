package gpt2

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/models/tokenizer"
)

// endOfText is the token that separates documents.
const endOfText = "<|endoftext|>"

// LoadTokenizer reads the tokenizer alone. For most models that is tokenizer.Load of
// tokenizer.json. GPT-2 is older than that format, so many of its folders have only
// vocab.json and merges.txt.
func LoadTokenizer(files fs.FS) (*tokenizer.Tokenizer, error) {
	text, err := convertVocabulary(files)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, hub.ErrOffline) {
		if newer, newerErr := readText(files, "tokenizer.json"); newerErr == nil {
			text, err = newer, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return tokenizer.Load(bytes.NewReader(text))
}

// convertVocabulary returns the tokenizer.json that vocab.json and merges.txt stand for.
func convertVocabulary(files fs.FS) ([]byte, error) {
	var vocabulary map[string]int32
	if err := readJSON(files, "vocab.json", &vocabulary); err != nil {
		return nil, err
	}
	end, ok := vocabulary[endOfText]
	if !ok {
		return nil, errors.New("vocab.json lacks " + endOfText)
	}
	text, err := readText(files, "merges.txt")
	if err != nil {
		return nil, err
	}
	merges, err := parseMerges(string(text), vocabulary)
	if err != nil {
		return nil, fmt.Errorf("merges.txt: %w", err)
	}
	type object = map[string]any
	byteLevel := object{"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false}
	return json.Marshal(object{
		"added_tokens":  []object{{"id": end, "content": endOfText, "special": true}},
		"pre_tokenizer": byteLevel,
		"model":         object{"type": "BPE", "vocab": vocabulary, "merges": merges},
		"decoder":       byteLevel,
	})
}

// specialPattern matches the tokens that no merge makes, such as endOfText and "[PAD]".
var specialPattern = regexp.MustCompile(`^(<.+>|\[.+\])$`)

func parseMerges(text string, vocabulary map[string]int32) (merges [][2]string, _ error) {
	merged := make(map[string]bool, len(vocabulary))
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSuffix(line, "\r"); line == "" || strings.HasPrefix(line, "#version") {
			continue
		}
		left, right, _ := strings.Cut(line, " ")
		if _, ok := vocabulary[left+right]; !ok {
			return nil, fmt.Errorf("line %d does not join two tokens of vocab.json", i+1)
		}
		merges, merged[left+right] = append(merges, [2]string{left, right}), true
	}
	// A list that is cut short would work, and give the wrong tokens.
	missing := 0
	for token := range vocabulary {
		if !merged[token] && utf8.RuneCountInString(token) > 1 && !specialPattern.MatchString(token) {
			missing++
		}
	}
	if missing > 0 {
		return nil, fmt.Errorf("the file has %d merges, but vocab.json needs %d", len(merges), len(merges)+missing)
	}
	return merges, nil
}

// readText returns a file without the byte order mark that an editor may have added.
func readText(files fs.FS, name string) ([]byte, error) {
	text, err := fs.ReadFile(files, name)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

func readJSON(files fs.FS, name string, v any) error {
	text, err := readText(files, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fmt.Errorf("%s is damaged, or is not this model's: %w", name, err)
	}
	return nil
}
