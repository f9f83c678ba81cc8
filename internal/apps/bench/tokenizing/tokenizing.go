// Package tokenizing is the benchmark's work on text: encoding paragraphs with published tokenizers, on one thread.
package tokenizing

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/models/tokenizer"
)

// Op names this work on a command line.
const Op = "tokenize"

// Models are the tokenizers that are timed, each with the repository that has it.
var Models = []struct{ Name, Repo string }{
	{"bert", "google-bert/bert-base-uncased"},
	{"gpt2", "openai-community/gpt2"},
	{"xlm-r", "FacebookAI/xlm-roberta-base"},
	{"t5", "google-t5/t5-small"},
	{"smollm2", "HuggingFaceTB/SmolLM2-135M-Instruct"},
}

// A Corpus is the texts of one run.
type Corpus struct {
	Name  string
	Texts []string
}

// Prose returns the paragraphs of some files. Most of its words come again, and both libraries remember those.
func Prose(paths []string) (Corpus, error) {
	c := Corpus{Name: "prose"}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return c, err
		}
		c.Texts = append(c.Texts, strings.Split(string(text), "\n\n")...)
	}
	return c, nil
}

// Unspaced returns texts of random Latin, Cyrillic and Chinese letters with no spaces, too long to be remembered.
func Unspaced() Corpus {
	c, random := Corpus{Name: "unspaced"}, rand.New(rand.NewPCG(1, 1))
	for range 20 {
		for _, letters := range [][2]rune{{'a', 'z'}, {'а', 'я'}, {'一', '十'}} {
			text := make([]rune, 1000)
			for i := range text {
				text[i] = letters[0] + random.Int32N(letters[1]-letters[0]+1)
			}
			c.Texts = append(c.Texts, string(text))
		}
	}
	return c
}

// Task returns the work of encoding a corpus, whose ids must be exactly the reference's.
func (c Corpus) Task(model string, reference []float64) bench.Task {
	size := len(strings.Join(c.Texts, ""))
	work := bench.Work{Op: Op + "-" + c.Name, Shape: []int{size}, DType: "i32", Variant: model}
	return bench.Task{Work: work, Judge: exactly(reference), Amount: float64(size) / 1e6, Unit: "MB/s"}
}

// exactly is the judge that wants all of its values.
type exactly []float64

func (e exactly) Positions() []int {
	all := make([]int, len(e))
	for i := range all {
		all[i] = i
	}
	return all
}

func (e exactly) Check(got []float64) (float64, error) {
	if !slices.Equal(got, e) {
		return 0, fmt.Errorf("its %d ids are not the reference's %d", len(got), len(e))
	}
	return 0, nil
}

// Weft is this library with one tokenizer and corpus.
type Weft struct {
	bench.Weft
	File   string // the tokenizer.json
	Corpus Corpus
}

// Prepare implements [bench.Contender].
func (c Weft) Prepare(context.Context, bench.Work) (bench.Trial, error) {
	file, err := os.Open(c.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tok, err := tokenizer.Load(file)
	return trial{tok, c.Corpus.Texts}, err
}

type trial struct {
	tokenizer *tokenizer.Tokenizer
	texts     []string
}

// Sample returns all the ids, so that any too many show.
func (t trial) Sample(context.Context, []int) (ids []float64, err error) {
	for _, text := range t.texts {
		e, err := t.tokenizer.Encode(text, tokenizer.EncodeOptions{})
		if err != nil {
			return nil, err
		}
		for _, id := range e.IDs {
			ids = append(ids, float64(id))
		}
	}
	return ids, nil
}

func (t trial) Run(ctx context.Context, n int) (time.Duration, error) {
	start := time.Now()
	for range n {
		for _, text := range t.texts {
			if _, err := t.tokenizer.Encode(text, tokenizer.EncodeOptions{}); err != nil {
				return 0, err
			}
		}
	}
	return time.Since(start), ctx.Err()
}

func (trial) Close() {}
