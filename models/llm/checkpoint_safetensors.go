package llm

import (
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
func readSafetensors(ctx context.Context, files fs.FS, use func(*checkpoint) error) error {
	names, err := listShards(files)
	if err != nil {
		return err
	}
	c := &checkpoint{tensors: map[string]stored{}, name: part.transformersName}
	for _, name := range names {
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := c.addShard(ctx, file); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return use(c)
}

// listShards returns the names of the files that hold the weights.
func listShards(files fs.FS) ([]string, error) {
	if _, err := fs.Stat(files, weightsFile); !errors.Is(err, fs.ErrNotExist) {
		return []string{weightsFile}, err
	}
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
