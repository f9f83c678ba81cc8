package llm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft/safetensors"
)

const (
	weightsFile = "model.safetensors"
	indexFile   = "model.safetensors.index.json"
)

// readSafetensors calls use with the checkpoint in a model's files, which stay open until it returns.
// It first unties the network's output layer, if the files have one that differs from the embeddings.
func readSafetensors(ctx context.Context, files fs.FS, network *config, use func(*checkpoint) error) error {
	c := &checkpoint{tensors: map[string]stored{}, name: part.transformersName}
	var opened []fs.File
	defer func() {
		for _, file := range opened {
			file.Close()
		}
	}()
	add := func(name string) error { // a browser downloads a file each time that it is opened, so none is opened twice
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		opened = append(opened, file)
		if err := c.addShard(ctx, file); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	err := add(weightsFile)
	if errors.Is(err, fs.ErrNotExist) {
		var shards []string
		for shards, err = listShards(files); err == nil && len(shards) > 0; shards = shards[1:] {
			err = add(shards[0])
		}
	}
	// Fine-tuning may train the output layer apart, and leave the config as it was. Transformers then trusts the weights.
	if output, ok := c.tensors[outputPart.transformersName(0)+weightSuffix]; ok && network.isTied && err == nil {
		network.isTied, err = areEqual(ctx, output, c.tensors[embeddingPart.transformersName(0)+weightSuffix])
	}
	if err != nil {
		return err
	}
	return use(c)
}

// areEqual reports whether two tensors of safetensors files are the same, and leaves them unread.
func areEqual(ctx context.Context, a, b stored) (bool, error) {
	first, _ := a.data.(*io.SectionReader)
	second, _ := b.data.(*io.SectionReader)
	if first == nil || second == nil || a.encoding != b.encoding || !slices.Equal(a.shape, b.shape) {
		return false, nil
	}
	x, y := make([]byte, bandBytes), make([]byte, bandBytes)
	for offset := int64(0); offset < first.Size(); offset += bandBytes {
		size := min(bandBytes, first.Size()-offset)
		_, errX := io.ReadFull(io.NewSectionReader(first, offset, size), x[:size])
		_, errY := io.ReadFull(io.NewSectionReader(second, offset, size), y[:size])
		if err := cmp.Or(errX, errY, ctx.Err()); err != nil {
			return false, fmt.Errorf("comparing the output layer with the embeddings: %w", err)
		}
		if !bytes.Equal(x[:size], y[:size]) {
			return false, nil
		}
	}
	return true, nil
}

// listShards returns the names of the files that hold the weights, for a model that has several.
func listShards(files fs.FS) ([]string, error) {
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	err := readJSON(files, indexFile, &index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; if the weights are in pytorch_model.bin, save the model again with Transformers", weightsFile, fs.ErrNotExist)
	}
	return slices.Compact(slices.Sorted(maps.Values(index.Shards))), err
}

func (c *checkpoint) addShard(ctx context.Context, file fs.File) error {
	whole, err := randomAccess(file)
	if err != nil {
		return err
	}
	header, err := safetensors.Stat(ctx, whole)
	if err != nil {
		return err
	}
	// Stat has checked that the tensors lie end to end, up to the end of the file.
	offset := whole.Size()
	for _, info := range slices.Backward(header.Tensors) {
		offset -= info.Bytes
		switch {
		case c.has(info.Name):
			return fmt.Errorf("the tensor %q is in another file too", info.Name)
		case !strings.HasSuffix(info.Name, ".rotary_emb.inv_freq"): // old files have these, and Transformers computes them anew
			c.tensors[info.Name] = stored{encoding{dtype: info.DType}, info.Type, info.Shape, io.NewSectionReader(whole, offset, info.Bytes)}
		}
	}
	return nil
}
