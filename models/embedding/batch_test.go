package embedding

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBatchesHoldEachSequenceOnceAndWasteLittle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		batcher
		longest   int
		mostWaste float64
	}{
		{batcher{capacity: 1024, step: 1}, 256, 0.005},
		{batcher{capacity: 4096, step: 16}, 256, 0.07},
		{batcher{capacity: 64, step: 1}, 300, 0.15}, // most are longer than a batch
	} {
		sequences, tokens := make([]sequence, 1000), 0
		for i := range sequences {
			sequences[i] = sequence{index: i, ids: make([]int32, 1+random.IntN(c.longest))}
			tokens += len(sequences[i].ids)
		}
		seen, rows := make([]int, len(sequences)), 0
		for b := range c.batches(sequences) {
			end := 0
			for row, q := range b.placed() {
				if row < end {
					t.Fatalf("%v: a sequence starts at row %d, within one that ends at %d", c, row, end)
				}
				seen[q.index]++
				end = row + len(q.ids)
			}
			if end > b.rows || b.rows > c.capacity && len(b.sequences) > 1 {
				t.Errorf("%v: %d sequences take %d of %d rows", c, len(b.sequences), end, b.rows)
			}
			rows += b.rows
		}
		if slices.Min(seen) != 1 || slices.Max(seen) != 1 {
			t.Errorf("%v: a sequence is in %d batches, and one in %d", c, slices.Min(seen), slices.Max(seen))
		}
		if waste := 1 - float64(tokens)/float64(rows); waste > c.mostWaste {
			t.Errorf("%v: %.3f of the rows hold no token", c, waste)
		}
	}
}

func TestBatchesHaveNoMoreShapesThanAProgramKeeps(t *testing.T) {
	const kept = 32
	for _, b := range []batcher{cpuBatcher, gpuBatcher} {
		shapes := map[int]bool{}
		for rows := b.step; rows <= b.capacity; rows += b.step {
			shapes[roundRows(rows)] = true
		}
		if len(shapes) > kept {
			t.Errorf("%v: batches have %d shapes", b, len(shapes))
		}
	}
}
