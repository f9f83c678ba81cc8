package lapack

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRotateMatchesItsPortableTwin(t *testing.T) {
	t.Run("f32", testRotate[float32])
	t.Run("f64", testRotate[float64])
}

func testRotate[T float](t *testing.T) {
	const rows = 9
	random, width := rand.New(rand.NewPCG(1, 1)), stripWidth[T]()
	for _, s := range []sweep{{0, 1, 8}, {8, -1, 8}, {3, 1, 1}, {5, -1, 3}} {
		got, rotations := make([]T, rows*width), []T(nil)
		for i := range got {
			got[i] = T(random.Float64())
		}
		for range s.count {
			sin, cos := math.Sincos(7 * random.Float64())
			rotations = append(rotations, T(cos), T(sin), T(-sin))
		}
		want := slices.Clone(got)
		rotateKernelOf[T]()(got, s.first*width, s.direction*width, rotations, s.count)
		rotatePortable(want, s.first*width, s.direction*width, rotations, s.count)
		for i := range got {
			if !(math.Abs(float64(got[i]-want[i])) <= 16*unitRoundoff[T]()) {
				t.Fatalf("after %+v element %d is %v, want %v", s, i, got[i], want[i])
			}
		}
	}
}

func TestGivensOfTinyNumbers(t *testing.T) {
	const tiny = 0x1p-1070 // a subnormal
	if c, s, r := givens(3*tiny, -4*tiny); c != 0.6 || s != -0.8 || r != 5*tiny {
		t.Errorf("got %v, %v and %v", c, s, r)
	}
}
