package llm

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/ops"
)

// ConvertOptions adjust [Convert]. The zero value gives Q8_0.
type ConvertOptions struct {
	// Format is [ops.Q8_0] or [ops.Q4_0]. The output layer gets Q8_0 either way.
	Format ops.BlockFormat

	// Progress is told how many of the file's tensors have been written, from none to all.
	Progress func(done, total int)

	// Hub chooses the revision and reports on downloads.
	Hub hub.Options
}

// Convert quantises a model, which is named as for [Open], and writes it to w as a GGUF file that
// llama.cpp runs too. It works on the CPU, and holds only a few rows of a matrix at a time.
//
// A matrix whose rows are not whole blocks keeps its floats, and vectors become F32. A matrix in another
// block format is quantised anew, which loses more than starting from the model's floats does.
// After an error, w may hold a part of the file.
func Convert(ctx context.Context, w io.Writer, model string, opts ConvertOptions) error {
	if ctx == nil || w == nil {
		return invalid("the context or the writer is nil")
	}
	opts.Format = cmp.Or(opts.Format, ops.Q8_0)
	if err := (&Options{Quantize: opts.Format}).check(); err != nil {
		return err
	}
	c := &conversion{ctx: ctx, w: w, opts: opts, name: filepath.Base(model)}
	if path, err := filepath.Abs(model); err == nil { // so that "." is named for its folder
		c.name = filepath.Base(path)
	}
	if err := withModel(ctx, model, opts.Hub, c.fromFiles, c.fromGGUF); err != nil {
		return fmt.Errorf("converting %s: %w", model, err)
	}
	return nil
}

// A conversion is one call of Convert.
type conversion struct {
	ctx  context.Context
	w    io.Writer
	opts ConvertOptions
	name string // of the model
}

func (c *conversion) fromFiles(files fs.FS) error {
	network, err := readConfig(files)
	if err != nil {
		return err
	}
	metadata, err := describeModel(c.name, network, files)
	if err != nil {
		return err
	}
	return readSafetensors(c.ctx, files, network, func(source *checkpoint) error {
		if network.rope.scaling == llama3Scaling {
			source.tensors[slowdownsName] = storedVector(network.rope.slowdowns(network.headWidth))
		}
		return c.write(metadata, network, source)
	})
}

func (c *conversion) fromGGUF(f *gguf.File) error {
	network, err := ggufConfig(f)
	if err != nil {
		return err
	}
	source, err := ggufCheckpoint(f, network.family)
	if err != nil {
		return err
	}
	return c.write(slices.Clone(f.Metadata), network, source)
}

func (c *conversion) write(metadata gguf.Metadata, network *config, source *checkpoint) error {
	host, err := cpu.Open(c.ctx, cpu.Options{})
	if err != nil {
		return err
	}
	defer host.Close()
	planner := tensorPlanner{config: network, source: source, format: c.opts.Format, host: host, upload: uploader{ctx: c.ctx}}
	tensors, err := planner.plan()
	if err != nil {
		return err
	}
	if c.opts.Progress != nil {
		reportProgress(tensors, c.opts.Progress)
	}
	// These are llama.cpp's numbers for the main type of a file, and for the layout of its blocks.
	metadata.Set("general.file_type", map[ops.BlockFormat]uint32{ops.Q4_0: 2, ops.Q8_0: 7}[c.opts.Format])
	metadata.Set("general.quantization_version", uint32(2))

	buffered := bufio.NewWriterSize(c.w, bandBytes)
	if err := gguf.Save(c.ctx, buffered, metadata, tensors); err != nil {
		return err
	}
	return buffered.Flush()
}

func reportProgress(tensors []gguf.Source, progress func(done, total int)) {
	progress(0, len(tensors))
	for i, t := range tensors {
		tensors[i].Write = func(ctx context.Context, w io.Writer) error {
			err := t.Write(ctx, w)
			if err == nil {
				progress(i+1, len(tensors))
			}
			return err
		}
	}
}
