// Package embedding turns texts into vectors whose nearness is that of their meanings, and
// reranks search results with a cross-encoder.
//
//	model, err := embedding.Open(ctx, dev, "sentence-transformers/all-MiniLM-L6-v2", embedding.Options{})
//	...
//	vectors, err := model.Embed(ctx, texts)
//
// It runs models of the BERT, RoBERTa, XLM-R, MPNet and DistilBERT families, and gives the
// results of Python's sentence-transformers. Pooling, further layers, normalising, prompts and
// the longest length come from the model's own files. A setting there that would change the
// results, and that this package cannot honour, is an error at load.
//
// [Open] takes a name on the Hugging Face Hub or a folder, and [Load] takes an [io/fs.FS].
//
// # Many texts and many callers
//
// Pass all the texts at hand to one call. It batches those of like length, and returns the
// vectors in the texts' order. Beyond the vectors themselves, the memory that it needs does not
// grow with their number. Any number of goroutines may share a model, and the end of one's
// context does not affect the others.
package embedding
