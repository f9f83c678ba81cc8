//go:build !js

package scene

import (
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/apps/demo/reaction"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// smallScene returns a scene with no window, and a function that runs it for
// some steps and returns the lowest and highest levels.
func smallScene(t *testing.T) (s *Scene, run func(steps int) (low, high byte)) {
	s = &Scene{dev: testenv.CPU(t), width: 128, height: 64}
	field := reaction.NewField(t.Context(), s.dev, s.width, s.height)
	t.Cleanup(field.Close)
	levels := make([]byte, s.width*s.height)
	return s, func(steps int) (low, high byte) {
		for range steps / mostSteps {
			if err := s.advance(t.Context(), field, levels, mostSteps); err != nil {
				t.Fatal(err)
			}
		}
		return slices.Min(levels), slices.Max(levels)
	}
}

func TestEachPatternGrowsAfterEachOther(t *testing.T) {
	s, run := smallScene(t)
	run(2000)
	// This tour makes each of the twelve changes of pattern once.
	for _, next := range []int{2, 0, 3, 0, 1, 2, 1, 3, 2, 3, 1, 0} {
		last := reaction.Patterns[s.Status().Pattern]
		s.Choose(next)
		if low, high := run(2000); high-low < 100 {
			t.Errorf("%s after %s: levels from %d to %d", reaction.Patterns[next].Name, last.Name, low, high)
		}
	}
}

func TestClearedSceneStaysEmptyUntilAPatternIsChosen(t *testing.T) {
	s, run := smallScene(t)
	run(100)
	s.Clear()
	if _, high := run(100); high != 0 {
		t.Errorf("after Clear, the highest level is %d", high)
	}
	s.Choose(1)
	if _, high := run(100); high < 100 {
		t.Errorf("after Choose, the highest level is %d", high)
	}
}
