package vector

import "unsafe"

// continueRamp adds step to the first vector of dst to make each further whole one.
var continueRamp func(dst unsafe.Pointer, n int, step uint32)

// Ramp sets dst[i] = first + i·step, which wraps. It works without assembly too.
func Ramp(dst []uint32, first, step uint32) {
	const lanes = 8
	done := 0
	if continueRamp != nil && len(dst) >= 4*lanes {
		Ramp(dst[:lanes], first, step)
		continueRamp(start(dst), len(dst), lanes*step)
		done = len(dst) &^ (lanes - 1)
	}
	for value := first + uint32(done)*step; done < len(dst); done, value = done+1, value+step {
		dst[done] = value
	}
}
