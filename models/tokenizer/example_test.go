package tokenizer_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/weftgpu/weft/models/tokenizer"
)

// bertJSON is a tokenizer.json in the style of BERT's. A real one comes with its model, and package hub downloads it.
const bertJSON = `{
	"added_tokens": [{"content": "[CLS]", "special": true}, {"content": "[SEP]", "special": true}],
	"normalizer": {"type": "BertNormalizer", "clean_text": true, "lowercase": true},
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"model": {"type": "WordPiece", "vocab": {
		"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "the": 4, "cafe": 5, "open": 6, "##s": 7, "?": 8, "when": 9
	}},
	"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
	"decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true}
}`

func Example() {
	tok, err := tokenizer.Load(strings.NewReader(bertJSON))
	if err != nil {
		log.Fatal(err)
	}
	text := "The Café opens"
	e, err := tok.Encode(text, tokenizer.EncodeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for i, id := range e.IDs {
		token, _ := tok.Token(id)
		fmt.Printf("%d %s %q\n", id, token, text[e.Offsets[i].Start:e.Offsets[i].End])
	}
	fmt.Println(tok.Decode(e.IDs, tokenizer.DecodeOptions{OmitSpecial: true}))
	// Output:
	// 2 [CLS] ""
	// 4 the "The"
	// 5 cafe "Café"
	// 6 open "open"
	// 7 ##s "s"
	// 3 [SEP] ""
	// the cafe opens <nil>
}

func ExampleTokenizer_EncodePair() {
	tok, err := tokenizer.Load(strings.NewReader(bertJSON))
	if err != nil {
		log.Fatal(err)
	}
	e, err := tok.EncodePair("When?", "The café opens", tokenizer.EncodeOptions{MaxLength: 8, PadTo: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.IDs)
	fmt.Println(e.TypeIDs)
	fmt.Println(e.AttentionMask)
	fmt.Println("truncated:", e.Truncated)
	// Output:
	// [2 9 8 3 4 5 6 3 0 0]
	// [0 0 0 0 1 1 1 1 0 0]
	// [1 1 1 1 1 1 1 1 0 0]
	// truncated: true
}

func ExampleStream() {
	tok, err := tokenizer.Load(strings.NewReader(`{
		"model": {"type": "BPE", "byte_fallback": true, "vocab": {"5": 0, "<0xE2>": 1, "<0x82>": 2, "<0xAC>": 3}, "merges": []},
		"decoder": {"type": "ByteFallback"}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	stream := tok.NewStream(tokenizer.DecodeOptions{})
	for _, id := range []int32{0, 1, 2, 3} {
		text, err := stream.Next(id)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%q ", text)
	}
	fmt.Printf("%q\n", stream.Flush())
	// Output: "5" "" "" "€" ""
}
