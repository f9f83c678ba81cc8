// Classify names what is in a picture, with ResNet-18.
//
//	go run ./examples/classify photo.jpg
//
// The model itself is in the folder resnet.
package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/examples/classify/resnet"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/imaging"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const help = `
Usage: classify [flags] PICTURE...

Prints the likeliest of ImageNet's 1000 classes for each JPEG or PNG file.
The first run downloads ResNet-18 (47 MB).
Set WEFT_DEVICE to cpu or webgpu to choose the device.
`

func main() { cli.Main("classify", run) }

func run(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("classify", help)
	folder := flags.String("model", "", "read the model from this `folder`, and download nothing")
	top := flags.Int("top", 5, "print `k` classes")
	paths, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(paths) == 0:
		return flags.Misuse("a picture is needed")
	case *top < 1 || *top > len(resnet.Classes()):
		return flags.Misuse("--top must be from 1 to %d", len(resnet.Classes()))
	}

	files, err := cli.ModelFiles(ctx, resnet.Repo, *folder)
	if err != nil {
		return err
	}
	dev, err := weft.Open(ctx)
	if err != nil {
		return err
	}
	defer dev.Close()
	model, err := resnet.Load(ctx, dev, files)
	if err != nil {
		return err
	}
	defer model.Close()

	var unread []error // one bad file does not stop the rest
	for _, path := range paths {
		picture, err := readPicture(path)
		if err != nil {
			unread = append(unread, err)
			continue
		}
		classes, chances, err := classify(ctx, dev, model, picture, *top)
		if err != nil {
			return err
		}
		fmt.Fprintln(stdout, path)
		for i, class := range classes {
			fmt.Fprintf(stdout, "%7.2f%%  %s\n", 100*chances[i], resnet.Classes()[class])
		}
	}
	return errors.Join(unread...)
}

func readPicture(path string) (image.Image, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	picture, err := imaging.Decode(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return picture, nil
}

// classify returns the k likeliest classes and their probabilities.
func classify(ctx context.Context, dev *tensor.Device, model *resnet.Model, picture image.Image, k int) ([]int32, []float32, error) {
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	logits := model.Forward(s, resnet.Input(s, picture))
	values, indices := s.TopK(s.Softmax(logits, -1), k, -1)
	classes, err := tensor.Read[int32](ctx, indices)
	if err != nil {
		return nil, nil, err
	}
	chances, err := tensor.Read[float32](ctx, values)
	return classes, chances, err
}
