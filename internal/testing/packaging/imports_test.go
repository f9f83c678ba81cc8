//go:build !js

package packaging

import (
	"slices"
	"strings"
	"testing"
)

// layers orders the packages from the bottom up. A package may import those in
// the same entry or an earlier one. An entry covers the packages below it, and
// "." is the root package.
var layers = []string{
	"dtype internal/core/element internal/core/intmath",
	"internal/core/layout internal/core/quant",
	"internal/core/ir",
	"internal/core/backend",
	"internal/files/atomicfile internal/core/tuning internal/kernels",
	"internal/core/engine",
	"tensor",
	"ops",
	"kernel",
	"shaders",
	"wgpu",
	"cpu",
	"linalg fft imaging",
	"internal/files npy safetensors gguf onnx gonumx",
	"nn",
	"models",
	"examples/weights examples/generate/gpt2 examples/classify/resnet examples/train/chargpt", // the benchmark times these
	"examples/search/prose", // the demo page cuts its text with this
	"examples/cli",          // the commands share this with the examples
	".",
	"internal/apps internal/testing wasm web",
	"cmd examples bench",
}

// library lists what a user's program imports.
var library = []string{".", "./dtype", "./tensor", "./ops", "./cpu", "./wgpu", "./linalg", "./fft", "./imaging", "./npy", "./safetensors", "./gguf", "./onnx", "./nn/...", "./models/...", "./wasm"}

func within(pkg, tree string) bool { return pkg == tree || strings.HasPrefix(pkg, tree+"/") }

// layerOf returns the lowest layer that covers a package, or -1.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer string) bool {
		return slices.ContainsFunc(strings.Fields(layer), func(tree string) bool {
			return pkg == module && tree == "." || within(pkg, module+"/"+tree)
		})
	})
}

// onEachPlatform runs a test on the files of a native build, and on those of a browser's.
func onEachPlatform(t *testing.T, test func(t *testing.T, sh shell)) {
	t.Run("native", func(t *testing.T) { test(t, checkout(t)) })
	t.Run("browser", func(t *testing.T) { test(t, checkout(t).inBrowser()) })
}

func TestImportsRunOneWay(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, sh shell) {
		for line := range strings.Lines(sh.run("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
			words := strings.Fields(line)
			pkg := words[0]
			if layerOf(pkg) < 0 {
				t.Errorf("%s is in no layer", pkg)
			}
			for _, imported := range words[1:] {
				if within(imported, module) && layerOf(imported) > layerOf(pkg) {
					t.Errorf("%s imports %s, which is above it", pkg, imported)
				}
				if within(imported, "github.com/gogpu/naga") && !within(pkg, module+"/kernel") && !within(pkg, module+"/wgpu/internal/shaderreport") {
					t.Errorf("%s imports naga, which only package kernel and the shader report may", pkg)
				}
			}
		}
	})
}

// Users copy from these, and their own modules cannot import what is internal to Weft.
func TestModelsAndExamplesUseThePublicAPIAlone(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, sh shell) {
		for line := range strings.Lines(sh.run("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./models/...", "./examples/...")) {
			words := strings.Fields(line)
			for _, imported := range words[1:] {
				if within(imported, module+"/internal") {
					t.Errorf("%s imports %s", words[0], imported)
				}
			}
		}
	})
}

// wantUnlinked fails if go list, with the given arguments, finds a dependency in one of the trees.
func wantUnlinked(sh shell, args []string, trees ...string) {
	sh.t.Helper()
	deps := strings.Fields(sh.run("go", slices.Concat([]string{"list", "-deps"}, args)...))
	for _, tree := range trees {
		if i := slices.IndexFunc(deps, func(dep string) bool { return within(dep, tree) }); i >= 0 {
			sh.t.Errorf("%v links %s", args, deps[i])
		}
	}
}

func TestLibraryLinksNothingOfTheTools(t *testing.T) {
	onEachPlatform(t, func(_ *testing.T, sh shell) {
		wantUnlinked(sh, library, "github.com/hajimehoshi", "gonum.org", "github.com/chromedp", "github.com/gogpu/naga", "testing")
		wantUnlinked(sh, []string{"./kernel", "./gonumx"}, "github.com/hajimehoshi", "github.com/chromedp")
	})
}

var drivers = []string{"github.com/cogentcore/webgpu", "github.com/ebitengine/purego", "runtime/cgo"}

func TestCPUProgramLinksNoDriver(t *testing.T) {
	wantUnlinked(checkout(t), []string{"./cpu", "./ops", "./npy", "./safetensors", "./gguf", "./onnx", "./nn/...", "./gonumx"}, append(drivers, module+"/wgpu")...)
}

func TestTagLeavesTheDriversOut(t *testing.T) {
	wantUnlinked(checkout(t), []string{"-tags", "weft_nogpu", ".", "./ops"}, drivers...)
}
