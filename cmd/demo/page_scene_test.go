//go:build !js

package main

import (
	"bytes"
	"image"
	"image/png"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

func testScene(p tab) {
	startScene(p)
	clearScene(p)

	stage := stageOf(p)
	at := stage.Min.Add(stage.Size().Div(4))
	p.do(chromedp.MouseClickXY(float64(at.X), float64(at.Y)))
	p.until("a dab", func() bool { return !dyedArea(p).Empty() })
	if dab := dyedArea(p); !at.In(dab.Inset(-20)) || dab.Dx() > stage.Dx()/2 {
		p.Errorf("a click at %v painted %v", at, dab)
	}

	p.do(chromedp.KeyEvent("\t"))
	if tag := eval[string](p, `document.activeElement.tagName`); tag != "INPUT" {
		p.Errorf("Tab moved from the scene to %s, want its controls", tag)
	}
	stopScene(p)
}

// stageOf scrolls to the scene, and returns where it is in the window.
func stageOf(p tab) image.Rectangle {
	p.scrollTo("iframe", "center")
	return p.box("iframe")
}

// dyedArea returns the bounds of what shows in the scene's warm colours.
func dyedArea(p tab) (area image.Rectangle) {
	stage := stageOf(p).Inset(12) // clear of its round corners
	shot, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		p.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(shot))
	if err != nil {
		p.Fatal(err)
	}
	for y := stage.Min.Y; y < stage.Max.Y; y++ {
		for x := stage.Min.X; x < stage.Max.X; x++ {
			if red, _, blue, _ := picture.At(x, y).RGBA(); red > blue {
				area = area.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return area
}

func startScene(p tab) {
	p.Helper()
	p.press("#scene .run")
	p.reach("#scene", ".controls:not([hidden])", 1)
	if p.state("#scene") != "running" {
		p.Fatal(p.texts("#scene [role=status]"))
	}
	p.until("the lettering", func() bool { return dyedArea(p).Dx() > stageOf(p).Dx()/2 })
}

func clearScene(p tab) {
	p.Helper()
	p.click("#scene .clear", 1)
	p.until("an empty scene", func() bool { return dyedArea(p).Empty() })
}

func stopScene(p tab) {
	p.Helper()
	p.press("#scene .run")
	p.finish("#scene", "stopped", "Stopped")
}

// testSceneKeys follows the hint, without first clicking on the picture.
func testSceneKeys(p tab) {
	startScene(p)
	defer stopScene(p)
	if keys := strings.Join(p.texts(".controls kbd"), " "); keys != "Space 1 4 C" {
		p.Errorf("the hint names the keys %q", keys)
	}
	expectKeys := func(after string) {
		p.Helper()
		if focus := eval[string](p, `document.activeElement.outerHTML`); !strings.HasPrefix(focus, "<iframe") {
			p.Fatalf("after %s, the keys go to %s", after, focus)
		}
		p.do(chromedp.KeyEvent("c"))
		p.until("an empty scene", func() bool { return dyedArea(p).Empty() })
		p.do(chromedp.KeyEvent(" "))
		p.until("a dab", func() bool { return !dyedArea(p).Empty() })
	}
	expectKeys("Start")
	clearScene(p)
	expectKeys("Clear")
	p.click("#scene label:nth-child(2)", 1)
	p.awaitText("#scene:has(.stage.focused) label:has(:checked)", "maze")
	expectKeys("a choice of pattern")
}

// testScenePointer ends a stroke where the scene's canvas does not hear of it.
func testScenePointer(p tab) {
	startScene(p)
	defer stopScene(p)
	clearScene(p)
	stage := stageOf(p)
	left, right, y := float64(stage.Min.X+40), float64(stage.Max.X-40), float64(stage.Min.Y+40)
	outside := float64(stage.Min.Y - 20)
	held := func(e *input.DispatchMouseEventParams) { e.Button, e.Buttons = input.MouseButtonLeft, 1 }
	p.do(
		chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, left, y, held, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, left, y+1, held),
	)
	p.until("a dab", func() bool { return !dyedArea(p).Empty() })
	p.do(
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, left, outside, held),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, left, outside, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, right, y),
	)
	// A brush that is still down would paint again at once, and never leave the scene empty.
	p.do(chromedp.KeyEvent("c"))
	p.until("an empty scene after a release outside it", func() bool { return dyedArea(p).Empty() })

	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		if _, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points}); err != nil {
			p.Fatal(err)
		}
	}
	touch(input.DispatchTouchEventTypeTouchStart, &input.TouchPoint{X: left, Y: y})
	p.until("a dab", func() bool { return !dyedArea(p).Empty() })
	touch(input.DispatchTouchEventTypeTouchCancel)
	p.do(chromedp.KeyEvent("c"))
	p.until("an empty scene after a cancelled touch", func() bool { return dyedArea(p).Empty() })
}

func testSceneLosesWebGL(p tab) {
	startScene(p)
	eval[bool](p, `$("iframe").contentDocument.querySelector("canvas").getContext("webgl2")
		.getExtension("WEBGL_lose_context").loseContext(), true`)
	p.finish("#scene", "failed", "Start it again")
}
