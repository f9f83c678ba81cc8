//go:build !noasm

package wasmsimd

import (
	"os"
	"slices"
	"strings"
	"syscall/js"
	"testing"
)

func TestSettings(t *testing.T) {
	if Loaded() == (os.Getenv("WEFT_WASM_SIMD") == "off") {
		t.Errorf("Loaded() = %t at start-up", Loaded())
	}
	if choose("") == nil {
		t.Error("no kernels loaded")
	}
	if m := choose("nofma"); m == nil || m.fused {
		t.Errorf("nofma chose %+v, want kernels that round twice", m)
	}
	if choose("off") != nil {
		t.Error("off chose kernels")
	}
}

func replace[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// unknownOpcode returns a module as it looks to a browser that lacks one of its instructions.
func unknownOpcode(code []byte) []byte {
	return append(slices.Clone(code[:len(code)-1]), 0xff)
}

func TestBrowserWithoutRelaxedSIMD(t *testing.T) {
	replace(t, &fusedCode, unknownOpcode(fusedCode))
	if m := choose(""); m == nil || m.fused {
		t.Errorf("chose %+v, want kernels that round twice", m)
	}
}

func TestBrowserWithoutSIMD(t *testing.T) {
	replace(t, &plainCode, unknownOpcode(plainCode))
	if choose("") != nil {
		t.Error("chose kernels that do not compile")
	}
}

// A policy can't be taken back, so it is set on a frame, which lends its WebAssembly.
func TestContentSecurityPolicy(t *testing.T) {
	document, wasm := js.Global().Get("document"), js.Global().Get("WebAssembly")
	iframe := document.Get("documentElement").Call("appendChild", document.Call("createElement", "iframe"))
	defer iframe.Call("remove")
	meta := iframe.Get("contentDocument").Call("createElement", "meta")
	meta.Set("httpEquiv", "Content-Security-Policy")
	meta.Set("content", "script-src 'self'")
	iframe.Get("contentDocument").Get("head").Call("appendChild", meta)
	js.Global().Set("WebAssembly", iframe.Get("contentWindow").Get("WebAssembly"))
	defer js.Global().Set("WebAssembly", wasm)

	_, err := load(plainCode)
	if err == nil || !strings.Contains(err.Error(), "CSP") && !strings.Contains(strings.ToLower(err.Error()), "content security policy") {
		t.Errorf("loading gave %v, want the policy's refusal", err)
	}
	if choose("") != nil {
		t.Error("chose kernels in spite of the policy")
	}
}

var ballast []byte

func TestMemoryGrows(t *testing.T) {
	m, err := load(plainCode)
	if err != nil {
		t.Fatal(err)
	}
	memory, _ := goMemory()
	before := memory.Get("buffer").Get("byteLength").Int()
	replace(t, &ballast, make([]byte, before))
	if memory.Get("buffer").Get("byteLength").Int() == before {
		t.Fatal("the memory did not grow")
	}
	if err := m.probe(); err != nil {
		t.Error(err)
	}
}
