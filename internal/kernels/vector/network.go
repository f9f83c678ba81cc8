package vector

import (
	"math/bits"
	"unsafe"

	"github.com/weftgpu/weft/internal/core/intmath"
)

// A network is a bitonic sort of one type of key. It takes n·log²n steps where
// quicksort takes n·log n, but they have no branches and fill every lane.
//
// The keys are seen as a matrix with a vector to a row and a power of two of rows.
// The columns are sorted side by side and then merged with each other, so few
// stages cross lanes, and the result runs down one column after another. A pass
// over memory does up to three stages in registers.
type network struct {
	sortEights, mergeEights func(keys unsafe.Pointer, blocks int)

	// These do 1, 2 or 3 stages, on blocks of 2, 4 or 8 parts of so many bytes.
	straight, mirrored [3]func(keys unsafe.Pointer, blocks, part int)

	// These start the merge of 2, 4 or 8 columns.
	across [3]func(keys unsafe.Pointer, rows, halfLanes int)
}

var networkI32, networkI64, networkF64 network

const (
	rowBytes = 32

	// cacheRows is how many rows go through all their passes before the next do.
	// They must fit in the first-level cache.
	cacheRows = 512

	// patientRows is the most rows that are merged without asking whether to stop.
	patientRows = 1 << 13
)

// rowsFor returns the height of the matrix for keys of so many bytes in all.
func rowsFor(bytes int) int { return 1 << bits.Len(uint(max(bytes-1, 8*rowBytes-1)/rowBytes)) }

// sort orders a matrix in which only the first used rows hold more than padding.
// It gives up once stop returns an error.
func (n *network) sort(keys unsafe.Pointer, rows, used, lanes int, stop func() error) {
	n.sortColumns(keys, rows, used, stop)
	for _, across := range n.across {
		if across != nil && (rows < patientRows || stop() == nil) {
			across(keys, rows, lanes/2)
			n.merge(keys, rows, rows, &n.straight)
		}
	}
}

func (n *network) sortColumns(keys unsafe.Pointer, rows, used int, stop func() error) {
	half := rows / 2
	switch {
	case rows <= cacheRows:
		n.sortEights(keys, intmath.CeilDiv(used, 8))
		for size := 16; size <= rows; size *= 2 {
			n.merge(keys, (used+size/2-1)&^(size-1), size, &n.mirrored) // the blocks with keys in both halves
		}
	case used <= half:
		n.sortColumns(keys, half, used, stop)
	case rows < patientRows || stop() == nil:
		n.sortColumns(keys, half, half, stop)
		n.sortColumns(unsafe.Add(keys, half*rowBytes), half, used-half, stop)
		n.merge(keys, rows, rows, &n.mirrored)
	}
}

// merge sorts the columns of each block of size rows. They are bitonic, or if the
// passes are the mirrored ones, two sorted halves.
func (n *network) merge(keys unsafe.Pointer, rows, size int, passes *[3]func(unsafe.Pointer, int, int)) {
	if size == 8 {
		n.mergeEights(keys, rows/8)
		return
	}
	log := bits.TrailingZeros(uint(size))
	stages := (log-1)%3 + 1 // which leaves a multiple of three
	size >>= stages
	passes[stages-1](keys, rows>>log, size*rowBytes)
	for from, step := 0, max(size, cacheRows); from < rows; from += step {
		n.merge(unsafe.Add(keys, from*rowBytes), min(step, rows-from), size, &n.straight)
	}
}
