package llm_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/tensor"
)

func TestEveryStopStringEndsTheTextBeforeIt(t *testing.T) {
	m, r := loadTiny(t, "qwen2"), tinyReference(t, "qwen2")
	text := []rune(r.Text)
	for start := range text {
		for end := start + 1; end <= min(start+3, len(text)); end++ {
			stop := string(text[start:end])
			want, _, _ := strings.Cut(r.Text, stop)
			g := collect(m.Generate(t.Context(), r.Prompt, llm.GenerateOptions{MaxTokens: 12, Stop: []string{"never", stop}}))
			if g.text != want || g.finish != llm.StopString {
				t.Errorf("with the stop %q got %+v, want %q", stop, g, want)
			}
		}
	}
	// What is held back for a stop string that never completes comes out at the end.
	g := collect(m.Generate(t.Context(), r.Prompt, llm.GenerateOptions{MaxTokens: 12, Stop: []string{r.Text + "!"}}))
	if g.text != r.Text || g.finish != llm.TokenLimit {
		t.Errorf("got %+v, want %q", g, r.Text)
	}
}

func TestAStopStringMayBeASpecialToken(t *testing.T) {
	m := loadTiny(t, "qwen2")
	start, _ := m.Tokenizer().ID("<|im_start|>")
	for seed := range uint64(50) {
		opts := llm.GenerateOptions{MaxTokens: 40, Temperature: 100, Seed: seed}
		free := collect(m.Generate(t.Context(), "the", opts))
		if i := slices.Index(free.ids, start); i >= 0 {
			opts.Stop = []string{"<|im_start|>"}
			if g := collect(m.Generate(t.Context(), "the", opts)); !slices.Equal(g.ids, free.ids[:i+1]) || g.finish != llm.StopString {
				t.Errorf("got %+v, want %v", g, free.ids[:i+1])
			}
			return
		}
	}
	t.Fatal("no seed drew the token")
}

func TestAHugeTextIsRefusedByItsStart(t *testing.T) {
	m, huge := loadTiny(t, "qwen2"), strings.Repeat("the cat ", 1<<17)
	wantError(t, collect(m.Generate(t.Context(), huge, llm.GenerateOptions{})).err, llm.ErrTooLong, "it has over 1200 tokens")
	wantError(t, collect(converse(t, m).Reply(t.Context(), huge, llm.GenerateOptions{})).err, llm.ErrTooLong, "it has over 1200 tokens")
}

func TestTheModelEndsItsText(t *testing.T) {
	r := tinyReference(t, "qwen2")
	files := edit(t, tinyFiles(t, r.Model), "generation_config.json", fmt.Sprintf(`{"eos_token_id": [1000, %d]}`, r.Greedy[0]))
	g := collect(load(t, testenv.CPU(t), files, llm.Options{}).Generate(t.Context(), r.Prompt, llm.GenerateOptions{}))
	if !slices.Equal(g.ids, r.Greedy[:1]) || g.text != "" || g.finish != llm.EndOfText {
		t.Errorf("got %+v", g)
	}
}

func TestTheContextBoundsThePromptAndTheText(t *testing.T) {
	r := tinyReference(t, "qwen2")
	within := func(context int) generation {
		m := load(t, testenv.CPU(t), tinyFiles(t, r.Model), llm.Options{ContextLength: context})
		return collect(m.Generate(t.Context(), r.Prompt, llm.GenerateOptions{}))
	}
	for _, room := range []int{0, 3} {
		if g := within(len(r.IDs) + room); !slices.Equal(g.ids, r.Greedy[:room+1]) || g.finish != llm.ContextFull {
			t.Errorf("with room for %d: got %+v", room, g)
		}
	}
	wantError(t, within(9).err, llm.ErrTooLong, fmt.Sprintf("it has %d tokens, and the model's context holds 9", len(r.IDs)))
}

func TestAnEmptyPromptStartsAText(t *testing.T) {
	for _, name := range []string{"llama2", "qwen2"} {
		if g := collect(loadTiny(t, name).Generate(t.Context(), "", llm.GenerateOptions{MaxTokens: 1})); g.err != nil || len(g.ids) != 1 {
			t.Errorf("%s: got %+v", name, g)
		}
	}
}

func TestTheSeedDecidesTheText(t *testing.T) {
	m := loadTiny(t, "qwen2")
	draw := func(seed uint64) []int32 {
		return collect(m.Generate(t.Context(), "the", llm.GenerateOptions{MaxTokens: 20, Temperature: 1, Seed: seed})).ids
	}
	if first := draw(1); !slices.Equal(first, draw(1)) || slices.Equal(first, draw(2)) {
		t.Errorf("seed 1 gave %v and %v, and seed 2 gave %v", first, draw(1), draw(2))
	}
}

func TestBreakingOffFreesTheCache(t *testing.T) {
	dev := testenv.CPU(t)
	m := load(t, dev, tinyFiles(t, "qwen2"), llm.Options{})
	before := dev.Memory().Live
	for _, err := range m.Generate(t.Context(), "the", llm.GenerateOptions{}) {
		check(t, err)
		if dev.Memory().Live > before {
			break
		}
		t.Fatal("there is no cache")
	}
	if after := dev.Memory().Live; after != before {
		t.Errorf("%d bytes were in use, and now %d are", before, after)
	}
}

func TestWrongOptions(t *testing.T) {
	m := loadTiny(t, "llama2")
	for _, c := range []struct {
		opts llm.GenerateOptions
		text string
	}{
		{llm.GenerateOptions{MaxTokens: -1}, "negative"},
		{llm.GenerateOptions{TopK: -1}, "negative"},
		{llm.GenerateOptions{Temperature: math.NaN()}, "temperature"},
		{llm.GenerateOptions{RepetitionPenalty: math.Inf(1)}, "penalty"},
		{llm.GenerateOptions{TopP: 1.5}, "from 0 to 1"},
		{llm.GenerateOptions{MinP: -0.1}, "from 0 to 1"},
		{llm.GenerateOptions{Stop: []string{""}}, "stop string"},
	} {
		wantError(t, collect(m.Generate(t.Context(), "the", c.opts)).err, tensor.ErrArgument, c.text)
	}
	wantError(t, collect((*llm.Model)(nil).Generate(t.Context(), "the", llm.GenerateOptions{})).err, tensor.ErrArgument, "not loaded")
}
