package vocabulary

import (
	"bufio"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// space is SentencePiece's spelling of one.
const space = "▁"

type object = map[string]any

// A jsonWriter writes the long lists of a tokenizer.json with no garbage. Its buffer keeps the first error.
type jsonWriter struct {
	*bufio.Writer
	inList bool // the present list or object has a member
}

func (w *jsonWriter) raw(s string) { _, _ = w.WriteString(s) }

func (w *jsonWriter) begin(opening string) {
	w.raw(opening)
	w.inList = false
}

func (w *jsonWriter) member() {
	if w.inList {
		w.raw(",")
	}
	w.inList = true
}

func (w *jsonWriter) int(n int) { _, _ = w.Write(strconv.AppendInt(w.AvailableBuffer(), int64(n), 10)) }

func (w *jsonWriter) string(s string) {
	if strings.ContainsFunc(s, func(c rune) bool { return c < ' ' || c == '"' || c == '\\' }) {
		w.value(s)
		return
	}
	w.raw(`"`)
	w.raw(s)
	w.raw(`"`)
}

func (w *jsonWriter) value(v any) {
	data, _ := json.Marshal(v) // it holds only strings, integers and bools
	_, _ = w.Write(data)
}

// fields writes an object's members, each followed by a comma.
func (w *jsonWriter) fields(o object) {
	for name, value := range o {
		w.raw(strconv.Quote(name) + ":")
		w.value(value)
		w.raw(",")
	}
}

// beginMerge writes a merge but for its closing bracket.
func (w *jsonWriter) beginMerge(left, right string) {
	w.member()
	w.raw("[")
	w.string(left)
	w.raw(",")
	w.string(right)
}

// writeJSON writes the tokenizer.json that tokenizes as llama.cpp does.
func (v *vocabulary) writeJSON(buffer *bufio.Writer) {
	steps, model, writeMerges := v.byteLevelSteps(), object{"ignore_merges": v.preTokenizer.ignoreMerges}, v.writeListedMerges
	if v.model == sentencePieceModel {
		steps, model, writeMerges = v.sentencePieceSteps(), object{"byte_fallback": true}, v.writeScoredMerges
		if v.has(v.unknown) {
			model["unk_token"] = v.token(v.unknown)
		}
	}
	steps["post_processor"] = v.postProcessor()
	w := &jsonWriter{Writer: buffer}
	w.raw("{")
	w.fields(steps)
	w.begin(`"added_tokens":[`)
	for id := range v.tokens.Len() {
		if t := v.typeOf(id); t == unknown || t == control || t == userDefined {
			w.member()
			w.raw(`{"content":`)
			w.string(v.token(id))
			w.raw(`,"special":` + strconv.FormatBool(t != userDefined) + "}")
		}
	}
	w.raw(`],"model":{"type":"BPE",`)
	w.fields(model)
	w.begin(`"vocab":{`) // with the added tokens, which take their ids from it
	for id := range v.tokens.Len() {
		w.member()
		w.string(v.token(id))
		w.raw(":")
		w.int(id)
	}
	w.begin(`},"merges":[`)
	writeMerges(w)
	w.raw("]}}")
}

func (v *vocabulary) byteLevelSteps() object {
	var splits []object
	for _, pattern := range v.preTokenizer.patterns {
		splits = append(splits, object{"type": "Split", "pattern": object{"Regex": pattern}, "behavior": "Isolated"})
	}
	byteLevel := object{"type": "ByteLevel", "add_prefix_space": false, "use_regex": false}
	return object{"pre_tokenizer": object{"type": "Sequence", "pretokenizers": append(splits, byteLevel)}, "decoder": byteLevel}
}

// sentencePieceSteps put a space before each stretch of text between added tokens, as llama.cpp does.
func (v *vocabulary) sentencePieceSteps() object {
	replace := func(old, with string) object {
		return object{"type": "Replace", "pattern": object{"String": old}, "content": with}
	}
	normalizers := []object{replace(" ", space)}
	decoders := []object{replace(space, " "), {"type": "ByteFallback"}, {"type": "Fuse"}}
	if v.spacePrefix {
		normalizers = append(normalizers, object{"type": "Prepend", "prepend": space})
		decoders = append(decoders, object{"type": "Strip", "content": " ", "start": 1})
	}
	return object{
		"normalizer": object{"type": "Sequence", "normalizers": normalizers},
		"decoder":    object{"type": "Sequence", "decoders": decoders},
	}
}

func (v *vocabulary) postProcessor() object {
	template := func(text string) []object {
		pieces := []object{{"Sequence": object{"id": text}}}
		if v.addBOS {
			pieces = slices.Insert(pieces, 0, object{"SpecialToken": object{"id": "BOS"}})
		}
		if v.addEOS {
			pieces = append(pieces, object{"SpecialToken": object{"id": "EOS"}})
		}
		return pieces
	}
	special := object{}
	for name, id := range map[string]int{"BOS": v.bos, "EOS": v.eos} {
		if v.has(id) {
			special[name] = object{"ids": []int{id}}
		}
	}
	return object{
		"type": "TemplateProcessing", "single": template("A"), "pair": append(template("A"), template("B")...), "special_tokens": special,
	}
}

func (v *vocabulary) writeListedMerges(w *jsonWriter) {
	for _, merge := range v.merges.All() {
		if at := strings.IndexByte(merge[min(1, len(merge)):], ' ') + 1; at > 0 { // the left token may be a space
			w.beginMerge(merge[:at], merge[at+1:])
			w.raw("]")
		}
	}
}

// maxMergedToken bounds the quadratic work of trying each place to split a token. SentencePiece's have up to 16 characters.
const maxMergedToken = 256

// writeScoredMerges lists each way to make a token from two others. Tokens with equal scores have equal ranks.
// Control tokens are left out, so that text cannot be merged into one.
func (v *vocabulary) writeScoredMerges(w *jsonWriter) {
	ids, isPart := make([]int32, 0, v.tokens.Len()), make(map[string]struct{}, v.tokens.Len())
	for id := range v.tokens.Len() {
		if t := v.typeOf(id); t != control && t != unknown && t != byteToken && len(v.token(id)) <= maxMergedToken {
			ids, isPart[v.token(id)] = append(ids, int32(id)), struct{}{}
		}
	}
	byScore := func(a, b int32) int {
		if v.scores == nil {
			return 0
		}
		return cmp.Compare(v.scores[b], v.scores[a])
	}
	slices.SortFunc(ids, byScore)
	rank := 0
	for i, id := range ids {
		if i > 0 && byScore(ids[i-1], id) != 0 {
			rank++
		}
		token := v.token(int(id))
		for at := range token {
			_, left := isPart[token[:at]]
			if _, right := isPart[token[at:]]; left && right {
				w.beginMerge(token[:at], token[at:])
				w.raw(",")
				w.int(rank)
				w.raw("]")
			}
		}
	}
}
