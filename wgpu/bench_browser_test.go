//go:build js

package wgpu_test

import (
	_ "embed"
	"strings"
	"syscall/js"
	"testing"

	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

//go:embed testdata/chain.js
var chainScript string

// chainByHand runs no Go between the first dispatch and the result.
func chainByHand(b *testing.B, _ wgpu.Options, l link) func() float32 {
	params := js.Global().Get("Uint8Array").New(len(l.params))
	js.CopyBytesToJS(params, l.params)
	prepare := await(b, function("", strings.Replace(chainScript, "export default", "return", 1)).Invoke())
	chain := await(b, prepare.Invoke(map[string]any{
		"source": l.source, "params": params, "immediate": l.immediate, "groups": l.groups[0],
		"length": chainLength, "width": chainWidth, "batch": driver.MaxDispatches,
	}))
	return func() float32 { return float32(await(b, chain.Invoke()).Float()) }
}
