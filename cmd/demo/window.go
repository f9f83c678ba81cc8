package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/internal/apps/demo/scene"
)

const usePage = "`demo serve` shows the same scene in a browser"

// window shows the scene until the user closes it. It needs the main goroutine.
func window(ctx context.Context, log io.Writer) error {
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" {
		return errors.New("no display to open a window on: DISPLAY is not set; " + usePage)
	}
	dev, err := weft.Open(ctx)
	if err != nil {
		return err
	}
	defer dev.Close()

	s := scene.New(dev)
	patterns := s.Status().Patterns
	fmt.Fprintf(log, "Computing on %v.\nDrag to paint, or steer with the arrow keys and hold Space. C clears; 1 to %d choose %s.\n",
		dev, len(patterns), strings.Join(patterns, ", "))
	ebiten.SetWindowTitle("Weft: reaction and diffusion")
	ebiten.SetWindowSize(1024, 512)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	switch err := s.Run(ctx); {
	case err == nil || ctx.Err() != nil:
		return nil
	case s.Status().Steps == 0:
		return fmt.Errorf("cannot open a window: %w; %s", err, usePage)
	default:
		return err
	}
}
