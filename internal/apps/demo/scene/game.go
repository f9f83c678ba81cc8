package scene

import (
	"context"
	_ "embed"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/weftgpu/weft/internal/apps/demo/reaction"
)

//go:embed dye.kage
var dyeSource []byte

// game is the half of a scene that Ebitengine calls. Its screen has a pixel for
// each cell, and holds levels; they become colours on the way to the window.
type game struct {
	ctx   context.Context
	scene *Scene
	dye   *ebiten.Shader
	brush brush
}

func newGame(ctx context.Context, s *Scene) (*game, error) {
	dye, err := ebiten.NewShader(dyeSource)
	if err != nil {
		return nil, err
	}
	ebiten.SetScreenClearedEveryFrame(false) // a picture stays until the next is ready
	ebiten.SetCursorShape(ebiten.CursorShapeCrosshair)
	return &game{ctx: ctx, scene: s, dye: dye, brush: brush{x: float64(s.width) / 2, y: float64(s.height) / 2}}, nil
}

func (g *game) Layout(_, _ int) (width, height int) { return g.scene.width, g.scene.height }

func (g *game) Update() error {
	for i := range reaction.Patterns {
		if inpututil.IsKeyJustPressed(ebiten.KeyDigit1 + ebiten.Key(i)) {
			g.scene.Choose(i)
		}
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyC) {
		g.scene.Clear()
	}
	g.scene.paint(g.brush.update(float64(g.scene.width), float64(g.scene.height)))
	return context.Cause(g.ctx)
}

func (g *game) Draw(levels *ebiten.Image) {
	if picture := g.scene.takePicture(); picture != nil {
		levels.WritePixels(picture)
	}
}

func (g *game) DrawFinalScreen(window ebiten.FinalScreen, levels *ebiten.Image, place ebiten.GeoM) {
	ring := []float64{g.brush.x, g.brush.y, 0}
	if g.brush.steered {
		ring[2] = 2 * brushRadius
	}
	window.DrawRectShader(g.scene.width, g.scene.height, g.dye, &ebiten.DrawRectShaderOptions{
		GeoM: place, Images: [4]*ebiten.Image{levels}, Uniforms: map[string]any{"Ring": ring},
	})
}
