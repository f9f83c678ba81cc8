package wgpu

import (
	"sync/atomic"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// Work is counted in the multiply-adds of a good matrix product, as in
// plan.Dispatch.
const (
	// dispatchTime is how long a dispatch should take at most. Windows resets a GPU
	// that is busy for two seconds, and macOS may stop work sooner, so this leaves
	// room for a poor kernel. Shorter dispatches leave more cores idle at their ends.
	dispatchTime = 100 * time.Millisecond

	// batchTime is how long a batch should take. Longer ones would spread the cost
	// of a submit thinner, but delay a cancellation, a read and the display.
	batchTime = 50 * time.Millisecond

	// safeWork is under a second on a GPU 100 times slower than a weak laptop's. It
	// is all that a dispatch or a batch may do before the device has shown its speed.
	safeWork = 1 << 26

	// No measurement, however odd, takes a limit outside these bounds.
	minWork = 1 << 20
	maxWork = 1 << 40

	// A software adapter has no watchdog and few cores to fill, so its limits are
	// fixed. They bound the wait in Close.
	softwareDispatchWork = 1 << 30
	softwareBatchWork    = softwareDispatchWork / 8
)

// workLimits holds how much work a GPU has shown that it can take at once.
type workLimits struct {
	// dispatch is 0 until measureSpeed sets it, once: kernels are planned by it,
	// and the engine keeps them.
	dispatch  atomic.Int64
	measuring mutex

	// batch follows the time that batches take. It and lastDone are guarded by
	// the device's lock.
	batch    int64
	lastDone time.Time // when a batch was last seen to be done
}

// worthStarting reports whether some work takes far longer than submitting it.
func (l *workLimits) worthStarting(work int64) bool {
	const share = 64 // of a dispatch: between one and two milliseconds
	limit := l.dispatch.Load()
	return limit != 0 && work > limit/share
}

// The host learns that a batch is done only when it asks, so it knows only bounds
// on how long the batch took. Each of the next two methods uses the bound that is
// sure to be right, which makes a busy or idle host harmless.

// sawDone raises the batch limit if a batch was quick, even counting its time in
// the queue.
func (l *workLimits) sawDone(s *submission, now time.Time) {
	const maxGrowth = 8 // small batches say little about large ones
	l.lastDone = now
	atMost := max(now.Sub(s.submitted), batchTime/maxGrowth)
	l.batch = max(l.batch, workIn(batchTime, s.work, atMost))
}

// sawBusy lowers the batch limit if the oldest batch has clearly run too long.
func (l *workLimits) sawBusy(s *submission, now time.Time) {
	if atLeast := min(now.Sub(s.submitted), now.Sub(l.lastDone)); atLeast > 4*batchTime {
		l.batch = min(l.batch, workIn(batchTime, s.work, atLeast))
	}
}

// workIn returns the work that fits a period, given how long some work took.
func workIn(period time.Duration, work int64, took time.Duration) int64 {
	return int64(min(max(float64(work)*float64(period)/float64(max(took, 1)), minWork), maxWork))
}

// workWeight returns how many times longer a unit of an op's work takes than one
// of a 32-bit matrix product. On a GPU the other kinds wait for memory, and few of
// the arithmetic units are 64 bits wide.
func (d *device) workWeight(op *ir.Op) int64 {
	const slow = 32
	isProduct := op.Kind.Traits().MultiplyAdds != nil
	if !d.hardware || isProduct && op.In[0].DType.Size() < dtype.F64.Size() {
		return 1
	}
	return slow
}
