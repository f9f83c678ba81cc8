package vector

import "unsafe"

// copyWords is nil where the runtime's copy is as fast.
var copyWords Loop

// Between these sizes, in bytes, Go copies with amd64's string instruction, which is
// slow to start on AMD's processors, and at some distances slow throughout.
const minCopy, maxCopy = 2 << 10, 2 << 20

// Copy moves so many bytes between places that are apart. It works without assembly too.
func Copy(dst, src unsafe.Pointer, bytes int) {
	if copyWords != nil && minCopy <= bytes && bytes <= maxCopy && bytes%4 == 0 {
		copyWords(dst, src, nil, nil, bytes/4)
	} else {
		copy(bytesAt(dst, 0, bytes), bytesAt(src, 0, bytes))
	}
}
