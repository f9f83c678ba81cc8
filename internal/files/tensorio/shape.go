package tensorio

import "github.com/weftgpu/weft/internal/core/layout"

// Count returns the number of elements of a stored shape. Unlike a tensor's, the
// shape may have any number of axes, so that a reader can pass over its data.
func Count(shape []int) (int, error) {
	count, extent := 1, 1 // the extent takes an empty axis for one of size 1, as a layout does
	for _, size := range shape {
		if size < 0 {
			return 0, layout.Errorf("negative size in shape %v", shape)
		}
		if layout.Check([]int{extent, size}) != nil {
			return 0, layout.Errorf("shape %v has too many elements", shape)
		}
		count, extent = count*size, extent*max(size, 1)
	}
	return count, nil
}
