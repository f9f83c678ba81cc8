package fourier

import "github.com/weftgpu/weft/internal/kernels/simd"

// portable returns the kernels in Go. Radices 3 and 5 are left to oddButterflies.
func portable[T simd.Float]() kernels[T] {
	k := kernels[T]{
		oddButterflies: oddButterfliesGo[T], twiddle: twiddleGo[T], modulate: modulateGo[T],
		untangle: untangleGo[T], untangleLine: untangleLineGo[T],
	}
	k.butterflies[2], k.butterflies[4] = butterflies2Go[T], butterflies4Go[T]
	return k
}

func butterflies2Go[T simd.Float](block []T, groups, span int, twiddles []T) {
	size := pointSize[T]()
	for group := range groups {
		for j := range span {
			w := numberAt(twiddles, 2*j)
			for lane := range size / 2 {
				i := (2*group*span+j)*size + lane
				a, b := laneAt(block, i), laneAt(block, i+span*size)
				a.plus(b).putLane(block, i)
				a.minus(b).times(w).putLane(block, i+span*size)
			}
		}
	}
}

func butterflies4Go[T simd.Float](block []T, groups, span int, twiddles []T) {
	size, step := pointSize[T](), span*pointSize[T]()
	for group := range groups {
		for j := range span {
			w1, w2, w3 := numberAt(twiddles, 6*j), numberAt(twiddles, 6*j+2), numberAt(twiddles, 6*j+4)
			for lane := range size / 2 {
				i := (4*group*span+j)*size + lane
				a, b, c, d := laneAt(block, i), laneAt(block, i+step), laneAt(block, i+2*step), laneAt(block, i+3*step)
				evenSum, evenDifference, oddSum, turned := a.plus(c), a.minus(c), b.plus(d), b.minus(d).timesI()
				evenSum.plus(oddSum).putLane(block, i)
				evenDifference.minus(turned).times(w1).putLane(block, i+step)
				evenSum.minus(oddSum).times(w2).putLane(block, i+2*step)
				evenDifference.plus(turned).times(w3).putLane(block, i+3*step)
			}
		}
	}
}

func oddButterfliesGo[T simd.Float](block []T, groups, span int, twiddles []T, half int, roots, folded []T) {
	size, step, radix := pointSize[T](), span*pointSize[T](), 2*half+1
	for butterfly := range groups * span {
		group, j := butterfly/span, butterfly%span
		for lane := range size / 2 {
			i := (radix*group*span+j)*size + lane
			first := laneAt(block, i)
			total := first
			for q := range half {
				a, b := laneAt(block, i+(q+1)*step), laneAt(block, i+(radix-q-1)*step)
				a.plus(b).put(folded, 4*q)
				a.minus(b).put(folded, 4*q+2)
				total = total.plus(a.plus(b))
			}
			total.putLane(block, i)
			for k := range half {
				even, odd := first, number[T]{}
				for q := range half {
					root := numberAt(roots, 2*(k*half+q))
					even, odd = even.plus(numberAt(folded, 4*q).scaled(root.re)), odd.plus(numberAt(folded, 4*q+2).scaled(root.im))
				}
				even.minus(odd.timesI()).times(numberAt(twiddles, 4*(j*half+k))).putLane(block, i+(k+1)*step)
				even.plus(odd.timesI()).times(numberAt(twiddles, 4*(j*half+k)+2)).putLane(block, i+(radix-k-1)*step)
			}
		}
	}
}

func twiddleGo[T simd.Float](block, byLane, byPoint []T, n int) {
	for j := range n {
		for lane := range simd.Lanes[T]() {
			i := j*pointSize[T]() + lane
			laneAt(block, i).times(laneAt(byLane, i).times(numberAt(byPoint, 2*j))).putLane(block, i)
		}
	}
}

func modulateGo[T simd.Float](dst, block []T, order []int32, factors []T) {
	for j, offset := range order {
		for lane := range simd.Lanes[T]() {
			laneAt(block, int(offset)+lane).times(numberAt(factors, 2*j)).putLane(dst, j*pointSize[T]()+lane)
		}
	}
}

func untangleGo[T simd.Float](block []T, order []int32, twiddles []T, n int) {
	for k := range n {
		for lane := range simd.Lanes[T]() {
			i, mirror := int(order[k])+lane, int(order[len(order)-1-k])+lane
			low, high := untangle(laneAt(block, i), laneAt(block, mirror), numberAt(twiddles, 2*k))
			low.putLane(block, i)
			high.putLane(block, mirror)
		}
	}
}

func untangleLineGo[T simd.Float](dst, src []T, mirror int, twiddles []T, re, im T, n int) {
	for k := range n {
		w := laneAt(twiddles, laneIndex[T](k)).times(number[T]{re, im})
		low, high := untangle(numberAt(src, 2*k), numberAt(src, mirror-2*k), w)
		low.put(dst, 2*k)
		high.put(dst, mirror-2*k)
	}
}
