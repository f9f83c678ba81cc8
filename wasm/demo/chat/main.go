//go:build js

// Chat is the program behind the page's Chat panel. It is apart from the page's
// main program, so that only a visitor who chats downloads it.
package main

import (
	"log"
	"runtime/debug"

	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wasm"
)

// A chat answers the panel's requests, which must come one at a time.
type chat struct {
	dev          *tensor.Device
	model        *llm.Model
	conversation *llm.Conversation
}

// heapLimit is under WebAssembly's 4 GiB. The weights lie in Go's heap, and the collector would
// wait for that to double, so with a model above 2 GB the program would run out of memory first.
const heapLimit = 3500 << 20

func main() {
	debug.SetMemoryLimit(heapLimit)
	c := new(chat)
	log.Fatal(wasm.Serve(map[string]any{
		"checkFile": checkFile,
		"load":      c.load,
		"reply":     c.reply,
		"messages":  func() []llm.Message { return c.conversation.Messages() },
	}))
}
