// Search finds the passages in a folder of text that are nearest in meaning to
// a query, with the embeddings of all-MiniLM-L6-v2.
//
//	go run ./examples/search docs "how do I free memory?"
package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/examples/search/prose"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/models/hub"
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
	model, err := openModel(ctx, dev, *folder)
	if err != nil {
		return err
	}
	defer model.Close()

	texts := []string{strings.Join(operands[1:], " ")}
	for _, p := range passages {
		texts = append(texts, p.text)
	}
	vectors, err := embed(ctx, model, texts)
	if err != nil {
		return err
	}
	best, scores, err := nearest(ctx, dev, slices.Concat(vectors[1:]...), vectors[0], min(*top, len(passages)))
	for i, index := range best {
		p := passages[index]
		fmt.Fprintf(stdout, "%.3f  %s:%d\n       %s\n", scores[i], cli.Printable(p.path), p.line, cli.Printable(p.text))
	}
	return err
}

// openModel opens the model in folder or, if that is empty, downloads MiniLM.
func openModel(ctx context.Context, dev *tensor.Device, folder string) (_ *embedding.Model, err error) {
	name := "sentence-transformers/all-MiniLM-L6-v2"
	if folder != "" {
		// An absolute path is never taken for a repository's name, even if it is mistyped.
		if name, err = filepath.Abs(folder); err != nil {
			return nil, err
		}
	}
	opts := embedding.Options{MaxTokens: prose.MaxTokens, Hub: hub.Options{Progress: cli.DownloadProgress()}}
	if folder != "" && lacksPooling(os.DirFS(folder)) {
		return embedding.Load(ctx, dev, withoutModules{os.DirFS(folder)}, opts)
	}
	return embedding.Open(ctx, dev, name, opts)
}

// lacksPooling reports whether a copy of a model has its list of modules, but none of their folders.
func lacksPooling(files fs.FS) bool {
	_, err := fs.Stat(files, modulesFile)
	folders, _ := fs.Glob(files, "*/config.json") // the pattern is valid
	return err == nil && len(folders) == 0
}

const modulesFile = "modules.json"

// withoutModules hides that list, so that the model takes the mean of its tokens, as MiniLM does.
type withoutModules struct{ fs.FS }

func (f withoutModules) Open(name string) (fs.File, error) {
	if name == modulesFile {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return f.FS.Open(name)
}

// embed returns a vector of unit length for each text, and shows its progress.
func embed(ctx context.Context, model *embedding.Model, texts []string) ([][]float32, error) {
	bar := cli.NewProgress("Embedding", len(texts))
	defer bar.Close()
	result, err := model.EmbedWith(ctx, texts, embedding.EmbedOptions{
		Normalize: true,
		Progress:  func(done int) { bar.Set(int64(done)) },
	})
	return result.Vectors, err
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
