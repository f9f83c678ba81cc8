//go:build !js

package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/files/atomicfile"
	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/ops"
)

const (
	tinyModels  = "../../models/llm/testdata/tiny"
	shortAnswer = 6 // tokens
)

// A chatTab shows a page whose chat model is a tiny one on another origin.
type chatTab struct {
	tab
	site, models *host
}

func openChat(p tab, site string) chatTab {
	c := chatTab{p, newHost(p, site), newHost(p, filepath.Join(tinyModels, "qwen3"))}
	settings, _ := json.Marshal(map[string]string{"eos_token": "<|im_end|>", "chat_template": string(c.models.read("chat_template.jinja"))})
	c.models.answer("tokenizer_config.json", sends("application/json", settings)) // with the template, as SmolLM2's is
	c.site.configure("chat-model", c.models.url)
	return c
}

func (p chatTab) reload() {
	p.Helper()
	p.open(p.site.url)
	p.limitAnswers(shortAnswer)
}

func (p chatTab) limitAnswers(tokens int) {
	eval[int](p.tab, `$("#chat").dataset.maxTokens = %d`, tokens)
}

func (p chatTab) send(text, state, status string) {
	p.Helper()
	p.fill("#message", text)
	p.press("#message")
	p.finish("#chat", state, status)
}

func (p chatTab) pick(path string) {
	p.Helper()
	p.do(chromedp.SetUploadFiles("#gguf", []string{path}))
	p.awaitText(".model-name", filepath.Base(path))
}

func (p chatTab) expectTurns(want ...string) {
	p.Helper()
	if got := p.texts(".turns p"); !slices.Equal(got, want) {
		p.Errorf("the conversation is %q, want %q", got, want)
	}
}

// converse returns the turns of a conversation as the library holds it natively.
func converse(t *testing.T, model string, opts llm.Options, questions ...string) (turns []string) {
	t.Helper()
	m, err := llm.Open(t.Context(), testenv.CPU(t), model, opts)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	c, err := m.NewConversation(llm.ConversationOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	for _, question := range questions {
		for _, err := range c.Reply(t.Context(), question, llm.GenerateOptions{MaxTokens: shortAnswer, RepetitionPenalty: 1.1}) {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, message := range c.Messages() {
		turns = append(turns, message.Content)
	}
	return turns
}

// htmlModel writes a tiny model in which most letters have become HTML tags.
func htmlModel(t *testing.T) string {
	f, err := gguf.Open(filepath.Join(tinyModels, "qwen2.gguf"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	const key = "tokenizer.ggml.tokens"
	stored, err := f.Metadata.Strings(key)
	if err != nil {
		t.Fatal(err)
	}
	var tokens []string
	for _, token := range stored.All() {
		tokens = append(tokens, regexp.MustCompile(`^[^athe]$`).ReplaceAllStringFunc(token, func(letter string) string {
			if len(letter) > 1 {
				return letter
			}
			return "<b>" + letter
		}))
	}
	f.Metadata.Set(key, tokens)
	var tensors []gguf.Source
	for _, info := range f.Tensors {
		tensors = append(tensors, gguf.Source{Name: info.Name, Type: info.Type, Shape: info.Shape, Write: func(_ context.Context, w io.Writer) error {
			data, err := f.Data(info.Name)
			if err == nil {
				_, err = io.Copy(w, data)
			}
			return err
		}})
	}
	path := filepath.Join(t.TempDir(), "tags.gguf")
	if err := atomicfile.Write(path, func(w io.Writer) error { return gguf.Save(t.Context(), w, f.Metadata, tensors) }); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPageChats(t *testing.T) {
	site := builtSite(t)
	p := openChat(newTab(t, chromium.Options{}), site)
	p.site.prepend("wasm_exec.js", loseOnRequest)
	p.reload()
	if n := p.site.requestsFor("chat.wasm"); n > 0 {
		t.Error("the page fetched the chat before it was used")
	}
	// Each step goes on from the last, since starting a program is most of a step's time.
	for _, step := range []struct {
		name string
		test func(chatTab)
	}{
		{"bad downloads", testChatDownloads},
		{"a conversation", testConversation},
		{"a stop", testChatStops},
		{"a lost device", testChatLosesItsDevice},
		{"a picked file", testPickedFile},
	} {
		p.run(step.name, func(tab tab) { step.test(chatTab{tab, p.site, p.models}) })
	}
}

func testChatDownloads(p chatTab) {
	p.site.answer("chat.wasm", signInPage)
	p.send("hello", "failed", "The chat could not be loaded")
	p.site.answer("chat.wasm", nil)
	weights := p.models.read(weightsFile)
	p.models.answer(weightsFile, signInPage)
	p.send("hello", "failed", "A web page came in place of the model")
	p.models.answer(weightsFile, sends("application/octet-stream", weights[:len(weights)-1]))
	p.send("hello", "failed", "incomplete or damaged")
	p.models.answer(weightsFile, nil)
	p.expectTurns()
	if got := eval[string](p.tab, `$("#message").value`); got != "hello" {
		p.Errorf("the message that was not sent is now %q", got)
	}
}

// testConversation changes the device between its two turns.
func testConversation(p chatTab) {
	p.send("the cat", "done", "")
	p.click("label:has(#chat-webgpu)", 1)
	p.send("sat on the mat", "done", "")
	p.expectTurns(converse(p.T, p.models.dir, llm.Options{Quantize: ops.Q8_0}, "the cat", "sat on the mat")...)
	p.expectText("#chat .rate", "a second")
	if n := p.models.requestsFor("tokenizer.json"); n != 1 {
		p.Errorf("a file was downloaded %d times", n)
	}
	p.send(strings.Repeat("x", 600), "failed", "too long for the model")
	p.press(".new-chat")
	p.expectTurns()
	p.awaitText("#chat .empty", "has the model already")
}

func testChatStops(p chatTab) {
	p.limitAnswers(500)
	eval[bool](p.tab, `new MutationObserver((_, observer) => {
		if (!$("#chat .rate").textContent) return;
		observer.disconnect();
		$("#chat .run").click();
	}).observe($("#chat .rate"), {childList: true}), true`)
	p.send("the cat", "stopped", "Stopped")
	begun := p.texts(".turns p")
	p.limitAnswers(shortAnswer)
	p.send("go on", "done", "")
	if got := p.texts(".turns p"); len(got) != 4 || !slices.Equal(got[:2], begun) || begun[1] == "" || len(begun[1]) > 100 {
		p.Errorf("the conversation went from %q to %q", begun, got)
	}
}

func testChatLosesItsDevice(p chatTab) {
	p.loseDevicesOf(2) // the page's and the chat's
	p.send("again", "failed", "could not answer")
	p.send("again", "done", "")
	if got := p.texts(".turns p"); len(got) != 6 {
		p.Errorf("the conversation is %q", got)
	}
}

func testPickedFile(p chatTab) {
	notModel := filepath.Join(p.TempDir(), "page.gguf")
	if err := os.WriteFile(notModel, []byte("<!doctype html><html>"), 0o666); err != nil {
		p.Fatal(err)
	}
	p.pick(notModel)
	p.send("hello", "failed", "this is an HTML page, not a GGUF file")

	const question = "<i>the</i> hat"
	model := htmlModel(p.T)
	p.pick(model)
	p.send(question, "done", "")
	p.expectTurns(converse(p.T, model, llm.Options{}, question)...)
	p.expectText(".turns .assistant", "<b>")
	if elements := p.texts(".turns p *"); len(elements) > 0 {
		p.Errorf("text became the elements %q", elements)
	}
	p.press(".own-model")
	p.expectText(".model-name", "SmolLM2")
}
