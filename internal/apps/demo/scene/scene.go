// Package scene draws a reaction-diffusion field with Ebitengine and lets the
// user paint on it, in a window or on a page.
package scene

import (
	"context"
	"runtime"
	"sync"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/weftgpu/weft/internal/apps/demo/reaction"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/tensor"
)

// A Scene joins a simulation, which waits for the device, to a game loop, which
// must never wait. Its methods are safe for concurrent use.
type Scene struct {
	dev           *tensor.Device
	width, height int
	wake          chan struct{} // asks the simulation for another picture

	mu      sync.Mutex
	orders  orders
	picture []byte // RGBA with the level in alpha; nil once drawn
	steps   int
}

// orders is what the user wants of the next picture.
type orders struct {
	pattern    int
	mayBeEmpty bool // from a Clear until the next choice of pattern
	clear      bool
	strokes    []reaction.Stroke
}

// Status describes a scene.
type Status struct {
	Patterns      []string
	Pattern       int // the one in use
	Steps         int // so far
	Width, Height int // in cells
}

// New returns a scene with a grid that the device can keep moving.
func New(dev *tensor.Device) *Scene {
	height := 256
	if class := classOf(dev); class == backend.Software || class == backend.CPU && runtime.GOARCH == "wasm" {
		height = 128
	}
	return &Scene{dev: dev, width: 2 * height, height: height, wake: make(chan struct{}, 1)}
}

func classOf(dev *tensor.Device) backend.Class { return backend.Class(dev.Info().Class) }

// Run shows the scene until its window closes or ctx ends. A program can call it
// once, from its main goroutine.
func (s *Scene) Run(ctx context.Context) error {
	running, stop := context.WithCancelCause(ctx)
	var simulation sync.WaitGroup
	defer simulation.Wait()
	defer stop(nil)
	simulation.Go(func() { stop(s.simulate(running)) })

	g, err := newGame(running, s)
	if err != nil {
		return err
	}
	return ebiten.RunGame(g)
}

// Choose switches to one of Status.Patterns, and ignores any other index. If the
// scene is empty, or dies out under the new rates, it starts from the lettering.
func (s *Scene) Choose(pattern int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if 0 <= pattern && pattern < len(reaction.Patterns) {
		s.orders.pattern, s.orders.mayBeEmpty = pattern, false
	}
}

// Clear empties the scene.
func (s *Scene) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.orders.clear, s.orders.mayBeEmpty, s.orders.strokes = true, true, nil
}

// Status returns the scene's present state.
func (s *Scene) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Pattern: s.orders.pattern, Steps: s.steps, Width: s.width, Height: s.height}
	for _, p := range reaction.Patterns {
		status.Patterns = append(status.Patterns, p.Name)
	}
	return status
}

func (s *Scene) paint(strokes []reaction.Stroke) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.orders.strokes = append(s.orders.strokes, strokes...)
}

// takePicture returns the picture, if it is new, and asks for the next.
func (s *Scene) takePicture() (picture []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	picture, s.picture = s.picture, nil
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return picture
}
