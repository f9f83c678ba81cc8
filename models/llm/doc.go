// Package llm generates text with language models of the Llama, Mistral, SmolLM, Qwen2 and
// Qwen3 families, from GGUF files or from safetensors.
//
//	model, err := llm.Open(ctx, dev, "HuggingFaceTB/SmolLM2-135M-Instruct", llm.Options{Quantize: ops.Q8_0})
//	...
//	chat, err := model.NewConversation(llm.ConversationOptions{})
//	...
//	for token, err := range chat.Reply(ctx, "Why is the sky blue?", llm.GenerateOptions{Temperature: 0.7}) {
//		...
//		fmt.Print(token.Text)
//	}
//
// [Open] takes a file, a folder or a name on the Hugging Face Hub, [Load] takes an [io/fs.FS], and
// [LoadGGUF] an open GGUF file. A setting or a tensor that would change the results, and that this
// package cannot honour, is an error at load.
//
// [Model.Generate] continues a plain prompt, a [Conversation] speaks through the model's chat
// template, and a [Decoder] gives the raw logits.
//
// # Memory
//
// Weights stream from their files to the device, and stay in the form that they were stored in
// unless [Options.Quantize] says otherwise. Any number of goroutines may share a model. Each
// conversation adds only its cache of keys and values, which is f16 and grows with it.
package llm
