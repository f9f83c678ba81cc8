package embedding

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/tensor"
)

// Options adjust the loading of a model. The zero value does what its files say.
type Options struct {
	// MaxTokens replaces the model's own limit on the tokens that it reads of a text.
	// A lower one is faster. It cannot be above the number of the model's positions.
	MaxTokens int

	// Hub chooses the revision and reports on downloads. Only [Open] and [OpenReranker] use it.
	Hub hub.Options
}

// Open loads a model onto dev. The model is a folder, or else a name on the Hugging Face Hub
// such as "sentence-transformers/all-MiniLM-L6-v2", whose files are downloaded unless they are cached.
//
// The error for a model that this package cannot run as its files say matches [errors.ErrUnsupported].
func Open(ctx context.Context, dev *tensor.Device, model string, opts Options) (*Model, error) {
	return open(ctx, dev, model, opts, Load)
}

// OpenReranker is [Open] for a cross-encoder, such as "cross-encoder/ms-marco-MiniLM-L6-v2".
func OpenReranker(ctx context.Context, dev *tensor.Device, model string, opts Options) (*Reranker, error) {
	return open(ctx, dev, model, opts, LoadReranker)
}

type loader[M any] func(context.Context, *tensor.Device, fs.FS, Options) (*M, error)

func open[M any](ctx context.Context, dev *tensor.Device, model string, opts Options, load loader[M]) (*M, error) {
	if ctx == nil {
		return nil, errNilToLoad
	}
	files, err := hub.FS(ctx, model, opts.Hub)
	if err != nil {
		return nil, err
	}
	if model == legacyModel {
		if files, err = completeLegacy(files); err != nil {
			return nil, loadingError(model, err)
		}
	}
	m, err := load(ctx, dev, files, opts)
	if err != nil {
		return nil, loadingError(model, err)
	}
	return m, nil
}

func loadingError(model string, err error) error {
	// sentence-transformers supplies the owner of its own models, so their names are often given without it.
	if !strings.Contains(model, "/") && (errors.Is(err, hub.ErrNotFound) || errors.Is(err, hub.ErrDenied)) {
		return fmt.Errorf("loading %s: there is no such folder, and the name may lack its owner, as in %q: %w", model, "sentence-transformers/"+model, err)
	}
	return fmt.Errorf("loading %s: %w", model, err)
}
