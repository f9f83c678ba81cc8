package embedding

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/tensor"
)

// A sequence is the tokens of one text, or of one pair.
type sequence struct {
	index    int // among the caller's
	ids      []int32
	segments []int32 // nil if all tokens are in the first
}

// A batch is sequences that go through the encoder together. Their tokens lie end to end,
// one to a row, since every step but attention and pooling treats each token alike.
type batch struct {
	sequences []sequence
	groups    []group
	rows      int // with the spare ones at the end
}

// A group is neighbours in a batch that have one length once they are padded.
type group struct {
	sequences []sequence
	firstRow  int
	length    int
}

// view returns the group's rows of x [rows, width] as [sequences, length, width].
func (g group) view(x *tensor.Tensor) *tensor.Tensor {
	count := len(g.sequences)
	return x.Narrow(0, g.firstRow, count*g.length).View(count, g.length, x.Dim(1))
}

// placed yields each sequence with the row of its first token.
func (b *batch) placed() iter.Seq2[int, sequence] {
	return func(yield func(int, sequence) bool) {
		for _, g := range b.groups {
			for i, q := range g.sequences {
				if !yield(g.firstRow+i*g.length, q) {
					return
				}
			}
		}
	}
}

// A batcher shares sequences out among batches.
type batcher struct {
	// capacity is the rows in a batch, unless one sequence needs more. It trades the
	// efficiency of large products against memory, and the time for which others wait.
	capacity int

	// Sequences are padded to a multiple of step. It trades wasted rows against the
	// number of groups, each of which has its own calls of attention.
	step int
}

// A GPU needs more rows to be busy, and pays more for a call.
var (
	cpuBatcher = batcher{capacity: 1024, step: 1}
	gpuBatcher = batcher{capacity: 4096, step: 16}
)

func batcherFor(dev *tensor.Device) batcher {
	if dev.Info().API == "cpu" {
		return cpuBatcher
	}
	return gpuBatcher
}

func (b batcher) padded(q sequence) int { return roundUp(len(q.ids), b.step) }

// batches yields all the sequences, which it takes over, by first-fit decreasing: each batch
// takes the longest that still fit. So most of it is of like length, and few rows are spare.
func (b batcher) batches(waiting []sequence) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		slices.SortStableFunc(waiting, func(p, q sequence) int { return cmp.Compare(len(p.ids), len(q.ids)) })
		for len(waiting) > 0 {
			var chosen []sequence
			for room := max(b.capacity, b.padded(waiting[len(waiting)-1])); ; {
				fitting, _ := slices.BinarySearchFunc(waiting, room+1, func(q sequence, rows int) int { return cmp.Compare(b.padded(q), rows) })
				if fitting == 0 {
					break
				}
				longest := waiting[fitting-1]
				chosen, room = append(chosen, longest), room-b.padded(longest)
				waiting = slices.Delete(waiting, fitting-1, fitting)
			}
			if !yield(b.arrange(chosen)) {
				return
			}
		}
	}
}

// arrange lays out sequences that are in order of length.
func (b batcher) arrange(sequences []sequence) *batch {
	var groups []group
	rows := 0
	for rest := sequences; len(rest) > 0; {
		length, count := b.padded(rest[0]), 1
		for count < len(rest) && b.padded(rest[count]) == length {
			count++
		}
		groups = append(groups, group{rest[:count], rows, length})
		rows, rest = rows+count*length, rest[count:]
	}
	return &batch{sequences, groups, roundRows(rows)}
}

// roundRows rounds up to one of four sizes between each power of two and the next. A
// compiled program keeps a recording for each of 32 shapes, and so has room for all of these.
func roundRows(rows int) int {
	const leastStep = 4
	return roundUp(rows, max(leastStep, 1<<bits.Len(uint(rows))/8))
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }
