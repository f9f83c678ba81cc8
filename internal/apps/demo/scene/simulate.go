package scene

import (
	"context"
	"slices"
	"time"

	"github.com/weftgpu/weft/internal/apps/demo/reaction"
	"github.com/weftgpu/weft/internal/core/backend"
)

const (
	// At mostSteps to a picture, a pattern crosses the grid in several seconds.
	// Below fewestSteps, the time would go to pictures that look alike.
	mostSteps, fewestSteps = 16, 4

	// pictureTime is how long a picture may take where the CPU computes it. It
	// trades the speed of growth against smoothness, and against the response of
	// a page, whose thread the CPU device shares.
	pictureTime = 30 * time.Millisecond

	// faintest is the lowest level that shows. Nothing grows back from less.
	faintest = 8
)

// simulate makes a picture each time that the game loop asks, until ctx ends.
func (s *Scene) simulate(ctx context.Context) error {
	field := reaction.NewField(ctx, s.dev, s.width, s.height)
	defer field.Close()
	levels := make([]byte, s.width*s.height)
	// A GPU's time goes to the wait for the picture, which fewer steps would not shorten.
	class := classOf(s.dev)
	paced := class == backend.CPU || class == backend.Software
	for steps := fewestSteps; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.wake:
		}
		start := time.Now()
		if err := s.advance(ctx, field, levels, steps); err != nil {
			return err
		}
		s.publish(levels, steps)
		if paced && time.Since(start) > pictureTime {
			steps = max(steps-1, fewestSteps)
		} else {
			steps = min(steps+1, mostSteps)
		}
		// In WebAssembly, the page runs only while every goroutine is blocked.
		time.Sleep(time.Millisecond)
	}
}

// advance carries out the user's orders, and replaces the levels of the last
// picture with those of the next.
func (s *Scene) advance(ctx context.Context, field *reaction.Field, levels []byte, steps int) error {
	o := s.takeOrders()
	// A new field is empty, and a full one starves under most other patterns' rates.
	if !o.mayBeEmpty && slices.Max(levels) < faintest {
		o.clear, o.strokes = true, append(o.strokes, lettering(s.width, s.height)...)
	}
	if o.clear {
		if err := field.Clear(); err != nil {
			return err
		}
	}
	for _, stroke := range o.strokes {
		if err := field.Paint(stroke); err != nil {
			return err
		}
	}
	if err := field.Step(reaction.Patterns[o.pattern], steps); err != nil {
		return err
	}
	return field.Levels(ctx, levels)
}

func (s *Scene) takeOrders() orders {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.orders
	s.orders = orders{pattern: o.pattern, mayBeEmpty: o.mayBeEmpty}
	return o
}

func (s *Scene) publish(levels []byte, steps int) {
	picture := make([]byte, 4*len(levels))
	for i, level := range levels {
		picture[4*i+3] = level
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.picture, s.steps = picture, s.steps+steps
}
