package native

// MappedSize returns how much of a staging buffer Take has to map.
func MappedSize(parts [][]byte) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}

// Fill copies consecutive bytes of mapped memory into each part.
func Fill(parts [][]byte, mapped []byte) {
	for _, part := range parts {
		mapped = mapped[copy(part, mapped):]
	}
}
