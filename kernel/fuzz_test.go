//go:build !js

package kernel_test

import (
	"testing"

	"github.com/weftgpu/weft/kernel"
)

func FuzzParse(f *testing.F) {
	f.Add(axpySource)
	f.Add(layoutSource)
	f.Fuzz(func(t *testing.T, source string) {
		if k, err := kernel.Parse(source, kernel.Options{}); (k == nil) == (err == nil) {
			t.Errorf("Parse returned %v and %v", k, err)
		}
	})
}
