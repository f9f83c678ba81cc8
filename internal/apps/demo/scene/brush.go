package scene

import (
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/weftgpu/weft/internal/apps/demo/reaction"
)

const (
	brushRadius = 3   // cells; the catalyst in a much smaller dab dies out
	keyTicks    = 180 // for an arrow key to cross the grid
)

// A brush follows the mouse, a finger or the arrow keys, in cells.
type brush struct {
	x, y    float64
	down    bool
	steered bool // by the keys, so that no cursor shows where it is
}

// update reads this tick's input, and returns what was painted, if anything.
func (b *brush) update(width, height float64) []reaction.Stroke {
	from := *b
	const left = ebiten.MouseButtonLeft
	switch touches := ebiten.AppendTouchIDs(nil); {
	case len(touches) > 0:
		b.press(ebiten.TouchPositionF(touches[0]))
	case ebiten.IsMouseButtonPressed(left) || inpututil.IsMouseButtonJustPressed(left):
		b.press(ebiten.CursorPositionF())
	default:
		b.steer(width, height)
	}
	if !b.down {
		return nil
	}
	if !from.down {
		from = *b
	}
	return []reaction.Stroke{{X0: float32(from.x), Y0: float32(from.y), X1: float32(b.x), Y1: float32(b.y), Radius: brushRadius}}
}

func (b *brush) press(x, y float64) { *b = brush{x: x, y: y, down: true} }

func (b *brush) steer(width, height float64) {
	dx := held(ebiten.KeyArrowRight) - held(ebiten.KeyArrowLeft)
	dy := held(ebiten.KeyArrowDown) - held(ebiten.KeyArrowUp)
	b.x = min(max(b.x+dx*width/keyTicks, 0), width)
	b.y = min(max(b.y+dy*width/keyTicks, 0), height)
	b.down = held(ebiten.KeySpace) > 0
	b.steered = b.steered || b.down || dx != 0 || dy != 0
}

// held is 1 for a key that is down, or was tapped since the last tick, else 0.
func held(key ebiten.Key) float64 {
	if ebiten.IsKeyPressed(key) || inpututil.IsKeyJustPressed(key) {
		return 1
	}
	return 0
}
