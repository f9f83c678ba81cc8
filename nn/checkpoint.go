package nn

import (
	"context"
	"strings"

	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// A checkpoint is a safetensors file. Its tensors are those of a checkpointState, and its
// metadata holds the format's version, and the user's own entries under a prefix.
const (
	versionKey    = "weft.checkpoint"
	formatVersion = "1"
	notePrefix    = "note."
	modelPrefix   = "model."
)

type checkpointState struct {
	Model     any
	Optimizer map[string]*tensor.Tensor
	Random    *tensor.Tensor
}

// A Checkpoint names all that a run of training needs in order to go on exactly as it
// would have. Only the model is required.
type Checkpoint struct {
	Model any

	// Optimizer is usually one from package optim. To save several, give a value whose State
	// merges theirs under different prefixes.
	Optimizer interface {
		State() map[string]*tensor.Tensor
	}

	// Random is the stream that training draws from. A layer's own stream, such as a
	// [Dropout]'s, is saved only if it is this one.
	Random Random

	// Notes are saved with the rest, and replaced by Load. [CheckpointNotes] reads them
	// before there is a model, so they can say how to build it.
	Notes map[string]string
}

func (c *Checkpoint) state() checkpointState {
	state := checkpointState{Model: c.Model, Random: c.Random.state}
	if c.Optimizer != nil {
		state.Optimizer = c.Optimizer.State()
	}
	return state
}

func (c *Checkpoint) check() error {
	if c == nil {
		return argumentError("the checkpoint is nil")
	}
	if c.Optimizer != nil && len(c.Optimizer.State()) == 0 {
		return argumentError("the checkpoint's optimiser has no state: it is nil, or is not from package optim")
	}
	_, err := members(c.Model)
	return err
}

// Save writes the present values to a safetensors file with a format version. It replaces
// the file in one step, so a failure or a crash leaves the old one.
func (c *Checkpoint) Save(ctx context.Context, path string) error {
	if err := c.check(); err != nil {
		return err
	}
	metadata := map[string]string{versionKey: formatVersion}
	for key, note := range c.Notes {
		metadata[notePrefix+key] = note
	}
	return save(ctx, path, c.state(), metadata)
}

// Load copies a saved checkpoint into the model, the optimiser and the random state, which
// must be built as those that were saved. If they are not, it changes nothing. If there is no
// file, the error matches [io/fs.ErrNotExist].
func (c *Checkpoint) Load(ctx context.Context, path string) error {
	if err := c.check(); err != nil {
		return err
	}
	notes, err := CheckpointNotes(ctx, path)
	if err == nil {
		err = load(ctx, path, "", c.state(), LoadOptions{})
	}
	if err == nil {
		c.Notes = notes
	}
	return err
}

// CheckpointNotes returns the notes of the checkpoint at path.
func CheckpointNotes(ctx context.Context, path string) (map[string]string, error) {
	header, err := safetensors.StatPath(ctx, path)
	if err == nil {
		err = checkVersion(path, header)
	}
	if err != nil {
		return nil, err
	}
	notes := map[string]string{}
	for key, note := range header.Metadata {
		if key, isNote := strings.CutPrefix(key, notePrefix); isNote {
			notes[key] = note
		}
	}
	return notes, nil
}

func checkVersion(path string, header *safetensors.Header) error {
	switch version, found := header.Metadata[versionKey]; {
	case !found:
		return argumentError("%s is not a checkpoint: for a file of weights alone, use nn.Load", path)
	case version != formatVersion:
		return argumentError("%s is a checkpoint of format %q, and this version of Weft reads format %s: upgrade Weft", path, version, formatVersion)
	}
	return nil
}
