package onnx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A weightLoader brings a model's stored tensors to the device, or if they are small, to the host.
type weightLoader struct {
	ctx      context.Context
	owner    *ops.Scope
	external fs.FS

	streamed map[*wire.Tensor]*tensor.Tensor // those that have arrived, and that nothing has asked for yet
	taken    map[string]int64                // bytes, from each external file
}

func newWeightLoader(ctx context.Context, owner *ops.Scope, external fs.FS) *weightLoader {
	return &weightLoader{ctx, owner, external, map[*wire.Tensor]*tensor.Tensor{}, map[string]int64{}}
}

// close releases the tensors that the graph has no use for.
func (w *weightLoader) close() {
	for _, t := range w.streamed {
		t.Release()
	}
}

// receive is the parser's [wire.Sink].
func (w *weightLoader) receive(t *wire.Tensor, data *tensorio.Stream) (err error) {
	w.streamed[t], err = data.Tensor(w.ctx, w.owner.Device(), tensorio.Plain(t.Type.DType()), t.Shape)
	return err
}

// load returns a stored tensor, once.
func (w *weightLoader) load(t *wire.Tensor) (operator.Value, error) {
	if t.External != nil && w.streamed[t] == nil {
		if err := w.readExternal(t); err != nil {
			return operator.Value{}, fmt.Errorf("external data %q: %w", t.External.Location, err)
		}
	}
	if streamed := (operator.Value{Tensor: w.streamed[t]}); !streamed.IsZero() {
		defer streamed.Release()
		return streamed.RetainIn(w.owner), nil
	}
	v := operator.Value{Array: &operator.Array{DType: t.Type.DType(), Shape: t.Shape, Data: t.Data}}
	if v.DType() == dtype.Bool { // Weft knows no other true than 1
		for i, b := range v.Array.Data {
			v.Array.Data[i] = min(b, 1)
		}
	}
	if t.IsSmall() {
		return v, nil
	}
	v, t.Data = v.ToDevice(w.owner), nil // the graph keeps t, which must not hold a second copy
	return v, v.Tensor.Err()
}

// maxSharing is how many times over a model's tensors may cover an external file. Some
// models tie weights by giving them one place, but a small file must not fill the memory.
const maxSharing = 4

func (w *weightLoader) readExternal(t *wire.Tensor) error {
	if w.external == nil {
		return errors.New("it has no folder to come from: use LoadPath, or set Options.ExternalData")
	}
	name := path.Clean(strings.ReplaceAll(t.External.Location, `\`, "/"))
	if !fs.ValidPath(name) || strings.Contains(name, ":") {
		return errOutsideFolder
	}
	file, err := w.external.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if size := info.Size(); t.External.Offset > size-t.Bytes() {
		return tensorio.Truncated("the tensor", t.Bytes(), max(size-t.External.Offset, 0))
	}
	if w.taken[name] += t.Bytes(); w.taken[name] > maxSharing*info.Size() {
		return fmt.Errorf("the model's tensors cover it more than %d times over", maxSharing)
	}
	data := tensorio.SizedStream(file, info.Size())
	if err := data.Skip(w.ctx, t.External.Offset, "the file"); err != nil {
		return err
	}
	if !t.IsSmall() {
		return w.receive(t, data)
	}
	t.Data = make([]byte, t.Bytes())
	_, err = io.ReadFull(data, t.Data)
	return err
}
