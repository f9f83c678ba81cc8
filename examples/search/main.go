// Search finds the passages in a folder of text that are nearest in meaning to
// a query, with the embeddings of all-MiniLM-L6-v2.
//
//	go run ./examples/search docs "how do I free memory?"
//
// The model itself is in internal/apps/models/minilm.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/internal/apps/cli"
	"github.com/weftgpu/weft/internal/apps/models/hub"
	"github.com/weftgpu/weft/internal/apps/models/minilm"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const help = `
Usage: search [flags] FOLDER QUERY

Prints the passages of the text files under FOLDER that are nearest in meaning
to QUERY, best first. The first run downloads all-MiniLM-L6-v2 (91 MB).
Set WEFT_DEVICE to cpu or webgpu to choose the device.
`

func main() { cli.Main("search", run) }

func run(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("search", help)
	folder := flags.String("model", "", "read the model from this `folder`, and download nothing")
	top := flags.Int("top", 5, "print `k` passages")
	operands, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(operands) < 2 || strings.TrimSpace(strings.Join(operands[1:], "")) == "":
		return flags.Misuse("a folder and a query are needed")
	case *top < 1:
		return flags.Misuse("--top must be at least 1")
	}
	passages, err := readPassages(ctx, operands[0], func(err error) {
		fmt.Fprintln(os.Stderr, "search: skipped", cli.Printable(err.Error()))
	})
	if err != nil {
		return err
	}

	dev, err := weft.Open(ctx)
	if err != nil {
		return err
	}
	defer dev.Close()
	model, err := minilm.Load(ctx, dev, hub.Source(ctx, minilm.Repo, *folder))
	if err != nil {
		return err
	}
	defer model.Close()

	texts := []string{strings.Join(operands[1:], " ")}
	for _, p := range passages {
		texts = append(texts, p.text)
	}
	embeddings, err := embed(ctx, model, texts)
	if err != nil {
		return err
	}
	query, corpus := embeddings[:model.Width()], embeddings[model.Width():]
	best, scores, err := nearest(ctx, dev, corpus, query, min(*top, len(passages)))
	for i, index := range best {
		p := passages[index]
		fmt.Fprintf(stdout, "%.3f  %s:%d\n       %s\n", scores[i], cli.Printable(p.path), p.line, cli.Printable(p.text))
	}
	return err
}

// embed works through the texts in parts, so as to show progress.
func embed(ctx context.Context, model *minilm.Model, texts []string) ([]float32, error) {
	progress := cli.NewProgress("Embedding", len(texts))
	defer progress.Close()
	var all []float32
	for part := range slices.Chunk(texts, 128) {
		embeddings, err := model.Embed(ctx, part)
		if err != nil {
			return nil, err
		}
		all = append(all, embeddings...)
		progress.Add(len(part))
	}
	return all, nil
}

// nearest returns the k rows of corpus that are most like query, and their
// cosines, which for unit vectors are dot products.
func nearest(ctx context.Context, dev *tensor.Device, corpus, query []float32, k int) ([]int32, []float32, error) {
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	rows := ops.FromSlice(s, corpus, len(corpus)/len(query), len(query))
	values, indices := s.TopK(s.MatMul(rows, ops.FromSlice(s, query)), k, 0)
	scores, err := tensor.Read[float32](ctx, values)
	if err != nil {
		return nil, nil, err
	}
	best, err := tensor.Read[int32](ctx, indices)
	return best, scores, err
}
