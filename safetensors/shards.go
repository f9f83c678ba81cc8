package safetensors

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/internal/files/tensorio"
)

const (
	fileSuffix  = ".safetensors"
	indexSuffix = ".safetensors.index.json"
)

// A shard is one file of a model, and says which tensors to take from it.
type shard struct {
	path     string
	provides func(name string) bool
	promised []string // what the index says is there
}

// check fails if a tensor that the index promised was not found.
func (sh *shard) check(found func(name string) bool) error {
	for _, name := range sh.promised {
		if !found(name) {
			return fmt.Errorf("the index puts tensor %q in this shard, which does not hold it", name)
		}
	}
	return nil
}

// eachShard opens in turn the files of the model at path that hold selected tensors.
func eachShard(path string, opts Options, visit func(io.Reader, *shard) error) error {
	shards, err := findShards(path, opts)
	if err != nil {
		return err
	}
	for _, sh := range shards {
		f, err := os.Open(sh.path)
		if err != nil {
			return err
		}
		if err := errors.Join(visit(f, sh), f.Close()); err != nil {
			return fmt.Errorf("%s: %w", sh.path, err)
		}
	}
	return nil
}

func findShards(path string, opts Options) ([]*shard, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		if path, err = findModel(path); err != nil {
			return nil, err
		}
	}
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return []*shard{{path: path, provides: opts.selects}}, nil
	}
	index, err := readIndex(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return listShards(filepath.Dir(path), index, opts)
}

// findModel picks from a folder the file with the customary name, else its only
// index, else its only safetensors file.
func findModel(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var indexes, files []string
	for _, e := range entries {
		switch name := e.Name(); {
		case name == "model"+fileSuffix, name == "model"+indexSuffix:
			return filepath.Join(dir, name), nil
		case strings.HasPrefix(name, "."): // such as the "._" twins that macOS leaves
		case strings.HasSuffix(name, indexSuffix):
			indexes = append(indexes, name)
		case strings.HasSuffix(name, fileSuffix):
			files = append(files, name)
		}
	}
	if len(indexes) > 0 {
		files = indexes
	}
	switch {
	case len(files) == 0:
		return "", fmt.Errorf("the folder %s holds no %s file", dir, fileSuffix)
	case len(files) > 1:
		return "", fmt.Errorf("the folder %s holds both %s and %s: name one file, or an index of shards", dir, files[0], files[1])
	case isOneOfSeveral(files[0]):
		return "", fmt.Errorf("the folder %s holds the shard %s but no index", dir, files[0])
	}
	return filepath.Join(dir, files[0]), nil
}

// isOneOfSeveral reports whether a file has the customary name of a shard, such
// as model-00002-of-00003.safetensors, with a total above 1.
func isOneOfSeveral(name string) bool {
	const digits = "0123456789"
	stem := strings.TrimSuffix(name, fileSuffix)
	beforeTotal := strings.TrimRight(stem, digits)
	total, _ := strconv.Atoi(stem[len(beforeTotal):]) // 0 if there are no digits
	beforeOf, hasOf := strings.CutSuffix(beforeTotal, "-of-")
	return total > 1 && hasOf && strings.TrimRight(beforeOf, digits) != beforeOf
}

// readIndex returns the name of the shard that holds each tensor.
func readIndex(path string) (map[string]string, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := tensorio.Prefix(f, maxHeader+1)
	if err != nil {
		return nil, err
	}
	if len(text) > maxHeader {
		return nil, fmt.Errorf("the index is above the limit of %d bytes", maxHeader)
	}
	if format := tensorio.Identify(text[:min(len(text), tensorio.PrefixSize)]); format != tensorio.JSON {
		return nil, format.InsteadOf("an index of shards")
	}
	var index struct {
		WeightMap map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &index); err != nil {
		return nil, fmt.Errorf("the index is invalid: %w", err)
	}
	if index.WeightMap == nil {
		return nil, errors.New("this JSON is not an index of shards: it has no weight_map")
	}
	return index.WeightMap, nil
}

// listShards checks that each shard is there, so that a missing one fails a
// load before it has taken any time.
func listShards(dir string, index map[string]string, opts Options) ([]*shard, error) {
	promised := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(index)) {
		if opts.selects(name) {
			promised[index[name]] = append(promised[index[name]], name)
		}
	}
	var shards []*shard
	for _, file := range slices.Sorted(maps.Keys(promised)) {
		if !filepath.IsLocal(file) {
			return nil, fmt.Errorf("the index names the shard %q, which is outside its folder", file)
		}
		sh := &shard{path: filepath.Join(dir, file), promised: promised[file]}
		sh.provides = func(name string) bool {
			_, found := slices.BinarySearch(sh.promised, name)
			return found
		}
		if _, err := os.Stat(sh.path); err != nil {
			return nil, fmt.Errorf("a shard is missing: %w", err)
		}
		shards = append(shards, sh)
	}
	return shards, nil
}
