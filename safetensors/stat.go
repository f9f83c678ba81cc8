package safetensors

import (
	"context"
	"io"
	"maps"

	"github.com/weftgpu/weft/internal/files/tensorio"
)

// Stat lists what [Load] would find in r, and checks that the data is all there.
func Stat(ctx context.Context, r io.Reader) (*Header, error) {
	h, err := stat(ctx, r)
	return h, wrap(err)
}

// StatPath lists what [LoadPath] would find at path.
func StatPath(ctx context.Context, path string) (*Header, error) {
	all, found := &Header{Metadata: map[string]string{}}, map[string]bool{}
	err := eachShard(path, Options{}, func(r io.Reader, sh *shard) error {
		h, err := stat(ctx, r)
		if err != nil {
			return err
		}
		maps.Copy(all.Metadata, h.Metadata)
		for _, info := range h.Tensors {
			if sh.provides(info.Name) {
				all.Tensors, found[info.Name] = append(all.Tensors, info), true
			}
		}
		return sh.check(func(name string) bool { return found[name] })
	})
	if err != nil {
		return nil, wrap(err)
	}
	return all, nil
}

func stat(ctx context.Context, r io.Reader) (*Header, error) {
	return scan(ctx, r, func(s *tensorio.Stream, info Info) error { return s.Skip(ctx, info.Bytes, "data") })
}
