package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

const modulePath = "github.com/weftgpu/weft"

// findSource returns the folder of Weft's module, from which the page's programs
// are built. Unless the user named one, it prefers what this program was built
// from, since that matches the page embedded here.
func findSource(ctx context.Context, named string) (string, error) {
	if named != "" {
		if !isSource(named) {
			return "", fmt.Errorf("%s is not the root of a clone of Weft", named)
		}
		return filepath.Abs(named)
	}
	for _, find := range []func(context.Context) string{compiledFrom, cachedModule, moduleInUse, downloadedModule} {
		if dir := find(ctx); filepath.IsAbs(dir) && isSource(dir) {
			return dir, nil
		}
	}
	return "", errors.New("cannot find Weft's source, which the page is built from: run this in a clone, or name one with --source")
}

func isSource(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "wasm", "weft.js"))
	return err == nil
}

// compiledFrom has no real path to give if the build used -trimpath.
func compiledFrom(context.Context) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// cachedModule finds what `go install` of a version unpacked, with no network.
func cachedModule(ctx context.Context) string {
	cache, err := runGo(ctx, "", nil, "env", "GOMODCACHE")
	if err != nil {
		return ""
	}
	return filepath.Join(cache, modulePath+"@"+fetchedVersion())
}

// moduleInUse finds the clone that the working folder is in, or depends on.
func moduleInUse(ctx context.Context) string {
	dir, _ := runGo(ctx, "", nil, "list", "-m", "-f", "{{.Dir}}", modulePath)
	return dir
}

func downloadedModule(ctx context.Context) string {
	version := fetchedVersion()
	if version == "" {
		return ""
	}
	var download struct{ Dir string }
	// Outside any module, so that nobody's go.sum changes.
	answer, err := runGo(ctx, os.TempDir(), nil, "mod", "download", "-json", modulePath+"@"+version)
	if err != nil || json.Unmarshal([]byte(answer), &download) != nil {
		return ""
	}
	return download.Dir
}

// fetchedVersion returns the version that the go command fetched to build this
// program. A build in a clone has a version too, but no checksum.
func fetchedVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
		return info.Main.Version
	}
	return ""
}

// runGo runs the go command with extra environment variables, and returns its output.
func runGo(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(complaints.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
