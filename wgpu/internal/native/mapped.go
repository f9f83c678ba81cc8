package native

import "github.com/weftgpu/weft/internal/core/intmath"

// MappedSize returns how much of a staging buffer Take has to map.
func MappedSize(offset int, parts [][]byte) int {
	for _, part := range parts {
		offset += len(part)
	}
	return intmath.RoundUp(offset, 4)
}

// Fill copies consecutive bytes of mapped memory into each part.
func Fill(parts [][]byte, mapped []byte) {
	for _, part := range parts {
		mapped = mapped[copy(part, mapped):]
	}
}
