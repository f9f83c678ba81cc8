package scene

import (
	"context"
	_ "embed"
	"image"
	"image/color"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/weftgpu/weft/internal/demo/reaction"
)

//go:embed dye.kage
var dyeSource []byte

// game is the half of a scene that Ebitengine calls.
type game struct {
	ctx    context.Context
	scene  *Scene
	dye    *ebiten.Shader
	levels *ebiten.Image
	screen image.Rectangle
	brush  brush
	stale  bool // whether the screen is behind the levels or the brush
}

func newGame(ctx context.Context, s *Scene) (*game, error) {
	dye, err := ebiten.NewShader(dyeSource)
	if err != nil {
		return nil, err
	}
	// Without a GPU, drawing competes with the simulation: draw only what is new.
	ebiten.SetScreenClearedEveryFrame(false)
	ebiten.SetCursorShape(ebiten.CursorShapeCrosshair)
	levels := ebiten.NewImage(s.width, s.height)
	return &game{ctx: ctx, scene: s, dye: dye, levels: levels, brush: brush{at: image.Pt(-1, -1)}}, nil
}

func (g *game) Update() error {
	if g.ctx.Err() != nil {
		return context.Cause(g.ctx)
	}
	for i := range reaction.Patterns {
		if inpututil.IsKeyJustPressed(ebiten.KeyDigit1 + ebiten.Key(i)) {
			g.scene.Choose(i)
		}
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyC) {
		g.scene.Clear()
	}
	var strokes []reaction.Stroke
	if from, to, painted := g.brush.update(g.screen); painted {
		strokes = append(strokes, stroke(from, to, g.pixelsPerCell()))
	}
	if picture := g.scene.exchange(strokes); picture != nil {
		g.levels.WritePixels(picture)
		g.stale = true
	}
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	if !g.stale {
		return
	}
	g.stale = false
	scale := g.pixelsPerCell()
	options := ebiten.DrawRectShaderOptions{Images: [4]*ebiten.Image{g.levels}}
	options.GeoM.Scale(float64(scale), float64(scale))
	screen.DrawRectShader(g.scene.width, g.scene.height, g.dye, &options)
	if b := g.brush; b.steered {
		vector.StrokeCircle(screen, float32(b.at.X), float32(b.at.Y), 2*brushRadius*scale, 2, color.White, false)
	}
}

// Layout keeps the grid's proportions, at the resolution of the window.
func (g *game) Layout(width, height int) (int, int) {
	height = max(1, min(height, width*g.scene.height/g.scene.width))
	g.screen = image.Rect(0, 0, height*g.scene.width/g.scene.height, height)
	return g.screen.Dx(), g.screen.Dy()
}

func (g *game) pixelsPerCell() float32 { return float32(g.screen.Dy()) / float32(g.scene.height) }
