package gemm

// Number is the set of types in which products are summed. Integers wrap, so
// the signed types also serve for unsigned ones.
type Number interface {
	float32 | float64 | int32 | int64
}

// A Product describes C = Epilogue(Alpha·A·B + Beta·C), where A is M×K and B
// is K×N, for each entry of a batch. C overlaps neither A nor B.
type Product[T Number] struct {
	M, N, K int
	A, B    Operand[T]

	// C receives the result. If its Data is nil, Beta must be 0, and storing the
	// result is left to the Epilogue.
	C Matrix[T]

	// Alpha is taken literally: 0 is not a default, and does not hide a NaN in A
	// or B. With Beta = 0, C is not read.
	Alpha, Beta T

	// Batch lists the axes of a batch, outermost first. It is empty for one product.
	Batch []Axis

	// Epilogue, if not nil, sees each element of the result once, while it is in cache.
	Epilogue Epilogue[T]

	// Workers, if positive, bounds the threads of the Run that this product is in.
	Workers int

	// Blocking overrides the default block sizes, if it is not nil.
	Blocking *Blocking
}

// An Axis is one axis of a batch: its size, and each matrix's stride along it.
type Axis struct {
	Size    int
	A, B, C int
}

// A Tile is a block of one matrix of a batch, held row by row: element
// (Row+i, Col+j) is Data[i·Stride + j], for i < Rows and j < Cols. The elements
// between its rows belong to others.
type Tile[T Number] struct {
	Batch                int // counts entries in row-major order
	Row, Col, Rows, Cols int
	Data                 []T
	Stride               int

	// Worker is as in [parallel.Job]: it can index scratch memory, and is less
	// than the Product's Workers if that is set.
	Worker int
}

// An Epilogue finishes the tiles of a result. It is called concurrently.
type Epilogue[T Number] interface {
	// Finish may change the tile's elements in place, and must not keep them.
	// They may or may not lie in C, which gets them afterwards.
	Finish(t Tile[T])
}
