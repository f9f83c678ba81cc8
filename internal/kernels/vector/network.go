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
	rowBytes int

	sortEights, mergeEights func(keys unsafe.Pointer, blocks int)

	// These do 1, 2 or 3 stages, on blocks of 2, 4 or 8 parts of so many bytes.
	straight, mirrored [3]func(keys unsafe.Pointer, blocks, part int)

	// These start the merge of 2, 4, 8 or 16 columns.
	across [4]func(keys unsafe.Pointer, rows, halfLanes int)
}

// networks are those for one type of key. The wide one exists only with AVX-512.
type networks struct{ narrow, wide network }

var networksI32, networksI64, networksF64 = newNetworks(), newNetworks(), newNetworks()

func newNetworks() networks { return networks{network{rowBytes: 32}, network{rowBytes: 64}} }

const (
	minRows = 8

	// cacheBytes is how much goes through all its passes before the rest does. It must
	// fit in the first-level cache.
	cacheBytes = 16 << 10

	// patientRows is the most rows that are merged without asking whether to stop.
	patientRows = 1 << 13
)

// choose returns the network for keys of so many bytes in all, and the height of its matrix.
func (n *networks) choose(bytes int) (chosen *network, rows int) {
	if chosen = &n.narrow; n.wide.sortEights != nil && bytes > minRows*n.narrow.rowBytes {
		chosen = &n.wide
	}
	return chosen, max(minRows, 1<<bits.Len(uint((bytes-1)/chosen.rowBytes)))
}

func (n *network) cacheRows() int { return cacheBytes / n.rowBytes }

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
	case rows <= n.cacheRows():
		n.sortEights(keys, intmath.CeilDiv(used, 8))
		for size := 16; size <= rows; size *= 2 {
			n.merge(keys, (used+size/2-1)&^(size-1), size, &n.mirrored) // the blocks with keys in both halves
		}
	case used <= half:
		n.sortColumns(keys, half, used, stop)
	case rows < patientRows || stop() == nil:
		n.sortColumns(keys, half, half, stop)
		n.sortColumns(unsafe.Add(keys, half*n.rowBytes), half, used-half, stop)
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
	passes[stages-1](keys, rows>>log, size*n.rowBytes)
	for from, step := 0, max(size, n.cacheRows()); from < rows; from += step {
		n.merge(unsafe.Add(keys, from*n.rowBytes), min(step, rows-from), size, &n.straight)
	}
}
