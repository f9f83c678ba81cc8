//go:build !js

package packaging

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/tensor"
)

const version = "v0.1.0"

// TestSlowInstall publishes the working tree, and has go install fetch it in both
// of the ways that it can. Nothing here reaches the network.
func TestSlowInstall(t *testing.T) {
	testenv.Slow(t)
	repo := publish(t)
	// Dependencies come from the usual cache, and Weft's made-up version stays out of it.
	dependencies := fileURL(filepath.Join(checkout(t).run("go", "env", "GOMODCACHE"), "cache", "download"))
	modules := t.TempDir()
	offline := []string{"GOMODCACHE=" + modules, "GOFLAGS=-modcacherw -trimpath", "GOSUMDB=off", "GOWORK=off", "GOPRIVATE=", "GOTOOLCHAIN=local"}

	// Fetching from git is what builds the module zip, with go's own rules for what goes in one.
	proxy := scratch(t)
	t.Run("git", func(t *testing.T) {
		installAndUse(scratch(t).with(offline...).with("GOPROXY="+dependencies, "GONOPROXY="+module, "GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+fileURL(repo.dir)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module))
	})
	downloads := filepath.Join(modules, "cache", "download", module)
	must(t, os.CopyFS(proxy.path(module), os.DirFS(downloads)))
	must(t, os.RemoveAll(downloads))
	must(t, os.RemoveAll(filepath.Join(modules, module+"@"+version)))
	t.Run("zip", func(t *testing.T) {
		installAndUse(scratch(t).with(offline...).with("GOPROXY="+fileURL(proxy.dir)+","+dependencies, "GONOPROXY=none"))
	})
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

// publish commits the working tree to a new repository, and tags it.
func publish(t *testing.T) shell {
	weft := checkout(t)
	testenv.Need(t, exec.Command("git", "-C", weft.dir, "rev-parse").Run())
	repo := scratch(t).with("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	repo.run("git", "init", "--quiet")
	repo.run("git", "--work-tree", weft.dir, "add", "--all")
	repo.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Publish")
	repo.run("git", "tag", version)
	return repo
}

func installAndUse(sh shell) {
	sh = sh.with("GOBIN="+sh.dir, "WEFT_CACHE_DIR="+sh.t.TempDir())
	sh.run("go", "install", module+"/cmd/weft@"+version, module+"/cmd/demo@"+version)
	useTool(sh)
	wantText(sh.t, sh.run(sh.path("demo"), "--time", "1s"), "GFLOP/s", "tiled")
	sh.run(sh.path("demo"), "site", "site")
	wantText(sh.t, sh.read("site/index.html"), "Weft")
	if programs, _ := filepath.Glob(sh.path("site/*.wasm*")); len(programs) == 0 {
		sh.t.Error("the site has no wasm program")
	}
}

func useTool(sh shell) {
	t, dev := sh.t, testenv.CPU(sh.t)
	a, err := tensor.FromSlice(dev, []float32{1, 2, 3, 4}, 2, 2)
	must(t, err)
	var file bytes.Buffer
	must(t, npy.Save(t.Context(), &file, a))
	sh.write("a.npy", file.String())

	sh.run(sh.path("weft"), "matmul", "a.npy", "a.npy", "-o", "c.npy")
	c, err := npy.Load(t.Context(), dev, strings.NewReader(sh.read("c.npy")))
	must(t, err)
	got, err := tensor.Read[float32](t.Context(), c)
	must(t, err)
	if want := []float32{7, 10, 15, 22}; !slices.Equal(got, want) {
		t.Errorf("weft matmul gave %v, want %v", got, want)
	}
}
