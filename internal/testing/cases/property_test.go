package cases

import (
	"testing"

	"pgregory.net/rapid"

	seeded "github.com/weftgpu/weft/internal/testing/property"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// TestProperties tries many more shapes and views than the table does, on the
// one backend that needs no shader for each.
func TestProperties(t *testing.T) {
	dev := testenv.CPU(t)
	for _, p := range properties {
		t.Run(p.name, func(t *testing.T) {
			seeded.Check(t, func(t *rapid.T) {
				choose := func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "choice") }
				if err := run(t.Context(), dev, p.name, func(c *check) { p.body(c, choose) }); err != nil {
					t.Fatal(err)
				}
			})
		})
	}
}
