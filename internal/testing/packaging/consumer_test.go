//go:build !js

package packaging

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/wgpu"
)

const product = "[14 32 32 77]"

// consumer returns a shell in another module, which depends on the checkout.
func consumer(t *testing.T) shell {
	testenv.Slow(t)
	weft, sh := checkout(t), scratch(t)
	sh.write("main.go", weft.read("internal/testing/packaging/testdata/consumer/main.go"))
	sh.write("go.sum", weft.read("go.sum"))
	// Starting from Weft's own requirements leaves nothing to look up.
	sh.write("go.mod", weft.read("go.mod"))
	sh.run("go", "mod", "edit", "-module=example.com/consumer", "-droptool="+module+"/internal/testing/wasmexec",
		"-require="+module+"@v0.0.0", "-replace="+module+"="+weft.dir)
	return sh.with("GOWORK=off", "GOFLAGS=-trimpath", "WEFT_WGPU_LIB=off", "WEFT_DEVICE=", "WEFT_CACHE_DIR="+t.TempDir())
}

func TestSlowConsumerWithCgo(t *testing.T) {
	sh := consumer(t)
	testenv.WebGPUWith(t.Context(), t, wgpu.Options{Driver: "embedded"})
	wantText(t, sh.with("WEFT_DEVICE=webgpu").run("go", "run", "."), product, "driver=embedded")
}

func TestSlowConsumerWithoutCgo(t *testing.T) {
	sh := consumer(t).with("CGO_ENABLED=0")
	program := sh.path("consumer.exe")
	sh.run("go", "build", "-o", program, ".")
	wantText(t, sh.run(program), product, "api=cpu")

	testenv.WebGPUWith(t.Context(), t, wgpu.Options{Driver: "shared"})
	sh = sh.with("WEFT_DEVICE=webgpu")
	wantText(t, sh.with("WEFT_WGPU_LIB="+testenv.SharedLibrary(t)).run(program), product, "driver=shared")

	// Beside the program, the library needs no setting.
	must(t, os.Symlink(testenv.SharedLibrary(t), sh.path(filepath.Base(testenv.SharedLibrary(t)))))
	wantText(t, scratch(t).with(sh.env...).with("WEFT_WGPU_LIB=").run(program), product, "driver=shared")
}

func TestSlowConsumerInBrowser(t *testing.T) {
	const sizeLimit = 2_000_000
	sh := consumer(t)
	sh.inBrowser().run("go", "build", "-o", "main.wasm", ".")
	size := gzippedSize(t, sh.read("main.wasm"))
	t.Logf("%d bytes gzipped", size)
	if size >= sizeLimit {
		t.Errorf("a program that only multiplies is %d bytes gzipped, want under %d", size, sizeLimit)
	}

	_, err := chromium.Find()
	testenv.Need(t, err)
	wasmexec := checkout(t).run("go", "tool", "-n", "wasmexec")
	wantText(t, sh.with("WEFT_DEVICE=webgpu").run(wasmexec, "main.wasm"), product, "driver=browser")
	wantText(t, sh.with("WEFT_NO_WEBGPU=1").run(wasmexec, "main.wasm"), product, "api=cpu")
}

func gzippedSize(t *testing.T, data string) int {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, data)
	must(t, err)
	must(t, w.Close())
	return packed.Len()
}
