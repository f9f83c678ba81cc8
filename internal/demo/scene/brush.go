package scene

import (
	"image"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/weftgpu/weft/internal/demo/reaction"
)

const (
	brushRadius = 3 // cells; the catalyst in a much smaller dab dies out
	keySpeed    = 6 // pixels a tick
)

var arrows = map[ebiten.Key]image.Point{
	ebiten.KeyArrowLeft: {-1, 0}, ebiten.KeyArrowRight: {1, 0},
	ebiten.KeyArrowUp: {0, -1}, ebiten.KeyArrowDown: {0, 1},
}

// A brush follows the mouse, a finger or the arrow keys, in pixels of the screen.
type brush struct {
	at      image.Point
	down    bool
	steered bool // by the keys, so that no cursor shows where it is
}

// update reads this tick's input, and returns the line that was painted, if any.
func (b *brush) update(screen image.Rectangle) (from, to image.Point, painted bool) {
	from, wasDown := b.at, b.down
	touches := ebiten.AppendTouchIDs(nil)
	switch {
	case len(touches) > 0:
		*b = brush{at: image.Pt(ebiten.TouchPosition(touches[0])), down: true}
	case ebiten.IsMouseButtonPressed(ebiten.MouseButtonLeft) || inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft):
		*b = brush{at: image.Pt(ebiten.CursorPosition()), down: true}
	default:
		b.steer(screen)
	}
	if !wasDown {
		from = b.at
	}
	return from, b.at, b.down
}

func (b *brush) steer(screen image.Rectangle) {
	b.down = ebiten.IsKeyPressed(ebiten.KeySpace)
	b.steered = b.steered || b.down
	for key, direction := range arrows {
		if ebiten.IsKeyPressed(key) {
			b.steered = true
			if next := b.at.Add(direction.Mul(keySpeed)); next.In(screen) {
				b.at = next
			}
		}
	}
	if !b.at.In(screen) { // at first, after a resize, or after a drag off the edge
		b.at, b.down = screen.Max.Div(2), false
	}
}

// stroke converts a line on the screen to cells.
func stroke(from, to image.Point, pixelsPerCell float32) reaction.Stroke {
	cell := func(pixel int) float32 { return float32(pixel)/pixelsPerCell - 0.5 }
	return reaction.Stroke{X0: cell(from.X), Y0: cell(from.Y), X1: cell(to.X), Y1: cell(to.Y), Radius: brushRadius}
}
