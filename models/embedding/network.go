package embedding

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const (
	// window is how many sequences a call tokenizes and sorts at a time. It trades the
	// likeness of the lengths in a batch against memory.
	window = 4096

	// maxRunning is how many batches may be on the device at once, of all callers.
	// It trades the overlap of their work against memory.
	maxRunning = 4
)

// A network is what a [Model] and a [Reranker] have in common: it takes sequences through
// the encoder and a head. Calls share nothing that they write to.
type network struct {
	dev     *tensor.Device
	batcher batcher
	weights *ops.Scope
	encoder *encoder
	head    *head

	running   chan struct{} // a semaphore
	closed    chan struct{}
	closeOnce sync.Once
}

// newNetwork returns a network that has nothing loaded yet.
func newNetwork(ctx context.Context, dev *tensor.Device) *network {
	return &network{
		dev: dev, batcher: batcherFor(dev), weights: ops.NewScope(ctx, dev),
		running: make(chan struct{}, maxRunning), closed: make(chan struct{}),
	}
}

// loadEncoder loads the model's main weights, and calls more, if any, to take what else it needs.
func (n *network) loadEncoder(ctx context.Context, d *description, maxTokens int, more func(*checkpoint)) error {
	return build(ctx, n.weights, d.encoderFiles, "", d.config.family.prefix, func(weights *checkpoint) {
		n.encoder = newEncoder(weights, d.config, roundUp(maxTokens, n.batcher.step))
		if more != nil {
			more(weights)
		}
	})
}

// close waits for the batches that are running, and frees the weights.
func (n *network) close() {
	n.closeOnce.Do(func() {
		close(n.closed)
		for range maxRunning {
			n.running <- struct{}{}
		}
		if n.encoder != nil {
			n.encoder.close()
		}
		n.weights.Close()
	})
}

// A job is one call's work.
type job struct {
	count    int
	sequence func(i int) (sequence, error) // called once for each, in order

	promptTokens int
	normalizes   bool
	progress     func(done int) // or nil
}

// run returns a vector for each of a job's sequences.
func (n *network) run(ctx context.Context, j job) ([][]float32, error) {
	vectors, done := make([][]float32, j.count), 0
	for done < j.count {
		sequences, err := n.collect(ctx, j, done, min(done+window, j.count))
		if err != nil {
			return nil, err
		}
		for b := range n.batcher.batches(sequences) {
			rows, err := n.runBatch(ctx, j, b)
			if err != nil {
				return nil, err
			}
			for i, q := range b.sequences {
				// Each has its own array, so that a caller who keeps one does not keep the batch.
				vectors[q.index] = slices.Clone(rows[i*n.head.width:][:n.head.width])
			}
			if done += len(b.sequences); j.progress != nil {
				j.progress(done)
			}
		}
	}
	return vectors, nil
}

// collect returns a job's sequences [from, to).
func (n *network) collect(ctx context.Context, j job, from, to int) ([]sequence, error) {
	sequences := make([]sequence, 0, to-from)
	for i := from; i < to; i++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		q, err := j.sequence(i)
		if err == nil {
			err = n.check(q)
		}
		if err != nil {
			return nil, fmt.Errorf("text %d: %w", i, err)
		}
		q.index = i
		sequences = append(sequences, q)
	}
	return sequences, nil
}

func (n *network) check(q sequence) error {
	if len(q.ids) == 0 {
		return errors.New("it has no tokens")
	}
	words := n.encoder.config.Words
	for _, id := range q.ids {
		if id < 0 || int(id) >= words {
			return fmt.Errorf("the token %d is not among the model's %d", id, words)
		}
	}
	return nil
}

func (n *network) runBatch(ctx context.Context, j job, b *batch) ([]float32, error) {
	select {
	case n.running <- struct{}{}:
		defer func() { <-n.running }()
	case <-n.closed:
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s := ops.NewScope(ctx, n.dev)
	defer s.Close()
	vectors := n.head.forward(s, n.encoder.forward(s, b), b, j.promptTokens)
	if j.normalizes {
		vectors = normalize(s, vectors)
	}
	return tensor.Read[float32](ctx, vectors)
}

var errClosed = fmt.Errorf("the model has been closed: %w", tensor.ErrReleased)
