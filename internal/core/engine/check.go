package engine

import (
	"context"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
)

// Bounds say what a Call requires of some integers that only the device holds,
// such as its indices. A violation is a late error: it fails all that depends
// on the call, at the latest when that is read.
type Bounds struct {
	Least, Most int

	// The error's text is Format of the offending integer, a float64, and Size.
	Format string
	Size   int

	// Fault, if it is set, gives the error in place of Format.
	Fault Fault
}

// A Fault is a late error other than an index out of range. It must be comparable.
type Fault interface {
	// At returns the error for an integer that is out of bounds.
	At(offender int) error
}

// NoOffender is the value of a flag when all integers are within bounds. A flag
// is an F32 scalar that stands for integers that are too many to read back; it
// otherwise holds one that is out of bounds.
const NoOffender = math.MaxFloat32

// violation returns the error for a sample that has been read, if it has one.
func (b *Bounds) violation(s *sample) error {
	offender := s.least
	switch {
	case s.dtype == dtype.F32:
		if offender == NoOffender {
			return nil
		}
	case s.least < float64(b.Least):
	case s.most > float64(b.Most):
		offender = s.most
	default:
		return nil
	}
	if b.Fault != nil {
		return b.Fault.At(int(offender))
	}
	return Errorf(ErrIndex, b.Format, offender, b.Size)
}

// A requirement is the bounds of a call, and whom to blame for breaking them.
type requirement struct {
	Bounds
	op   string
	site site
}

// A checkKey is equal for steps that check the same elements of their storages
// in the same way, and would give the same error.
type checkKey struct {
	Bounds
	op, site      string
	offset, count int
}

func (s *step) checkKey() checkKey {
	r := s.requires
	if r == nil {
		return checkKey{}
	}
	return checkKey{r.Bounds, r.op, r.site.String(), s.checked.Offset, s.checked.Len()}
}

// A check is a requirement on the values that one run of a step met. Storages
// carry the checks that their values depend on, and reading one settles them.
// Its fields are guarded by the device's mutex.
type check struct {
	*requirement
	sample *sample
	judged bool
	err    error
}

// failure returns c's error, as far as is known without waiting.
func (c *check) failure() error {
	if !c.judged && c.sample.settled() {
		c.judged = true
		if cause := c.violation(c.sample); cause != nil {
			c.err = &OpError{Op: c.op, Err: cause, site: c.site}
		}
	}
	return c.err
}

func (c *check) passed() bool { return c.failure() == nil && c.judged }

func (c *check) open() bool { return !c.sample.settled() }

// sameTest reports whether two checks pass or fail together.
func (c *check) sameTest(other *check) bool {
	return c.sample == other.sample && c.Bounds == other.Bounds
}

// joinChecks returns the checks of a, and those of b that could still add an
// error. It changes neither. Of two that make the same test the first is kept, so
// a model's list stays short however many layers use one position.
func joinChecks(a, b []*check) []*check {
	if len(a) == 0 && !slices.ContainsFunc(b, (*check).passed) {
		return b
	}
	a = slices.Clip(a)
	for _, c := range b {
		if !c.passed() && !slices.ContainsFunc(a, c.sameTest) {
			a = append(a, c)
		}
	}
	return a
}

// startCheck returns the check for a step that is about to run, or nil if it
// needs none. It must come before the step's writes, which may change the
// integers.
func (d *Device) startCheck(ctx context.Context, s *step) (*check, error) {
	if s.requires == nil {
		return nil, nil
	}
	if d.info.Class == backend.CPU { // reading costs no wait, so only a failure need be carried on
		now, err := d.peek(ctx, &s.checked, &s.launch.sampled)
		if err != nil || s.requires.violation(&now) == nil {
			return nil, err
		}
	}
	if err := d.makeRoomForSample(ctx); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := s.checked.storage.failure(); err != nil {
		return nil, err
	}
	return &check{requirement: s.requires, sample: d.takeSample(&s.checked)}, nil
}
