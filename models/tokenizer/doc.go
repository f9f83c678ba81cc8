// Package tokenizer turns text into the token ids of a language model, and ids back into text.
//
// [Load] reads a model's tokenizer.json, the format of Hugging Face's tokenizers library. The ids, offsets and decoded
// text are those of that library. The models are WordPiece, Unigram, and byte-pair encoding (BPE) both on bytes and with
// byte fallback. A file with a part that the package does not know is an error at load.
//
// [Tokenizer.Encode] passes a text through these stages, in time nearly linear in its length:
//
//  1. Added tokens, such as [MASK], are found and set aside.
//  2. The normalizer changes the rest, say to lower case.
//  3. The pre-tokenizer splits that into words.
//  4. The model splits each word into tokens.
//  5. The tokens are truncated, the post-processor puts special tokens around them, and they are padded.
//
// [Tokenizer.Decode] goes the other way. A [Stream] does so a token at a time, for text that is being generated.
//
// The package is pure Go, and imports nothing of Weft's tensors.
package tokenizer
