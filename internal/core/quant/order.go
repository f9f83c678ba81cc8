package quant

// An Order is an arrangement of a matrix's bytes on a device. The matrix is cut into
// bands of rows, each of which is a whole number of 32-bit words.
type Order interface {
	// BandRows returns how many rows make a band.
	BandRows() int

	// BandBytes returns the size of a band.
	BandBytes() int

	// Put copies a row, in GGUF's order, to its place in a band. Get copies it back.
	Put(band []byte, place int, row []byte)
	Get(band []byte, place int, row []byte)
}
