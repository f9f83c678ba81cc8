package llm

import (
	"bytes"
	"io"
	"testing"

	"github.com/weftgpu/weft/ops"
)

func TestDeinterleavingRestoresTransformersRows(t *testing.T) {
	row := func(i byte) []byte { return bytes.Repeat([]byte{i}, 2*ops.Q4_0.BlockBytes()) }
	var file, want []byte
	for head := range byte(2) {
		for i, original := range []byte{0, 4, 1, 5, 2, 6, 3, 7} {
			file, want = append(file, row(8*head+original)...), append(want, row(8*head+byte(i))...)
		}
	}
	matrix := stored{encoding: encoding{format: ops.Q4_0}, shape: []int{16, 64}, data: bytes.NewReader(file)}
	if got, err := io.ReadAll(matrix.deinterleaved(8).data); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %v and %v", got, err)
	}
}
