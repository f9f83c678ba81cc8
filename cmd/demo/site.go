package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/weftgpu/weft/internal/files/atomicfile"
	"github.com/weftgpu/weft/web"
)

// buildSite builds the page in a new temporary folder, which the caller removes.
func buildSite(ctx context.Context, namedSource string, log io.Writer) (dir string, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", errors.New("building the page takes the go command, which is not on PATH")
	}
	source, err := findSource(ctx, namedSource)
	if err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp("", "weft-demo-"); err != nil {
		return "", err
	}
	fmt.Fprintf(log, "Building the page from %s (the first time takes a minute or so)\n", source)
	if err := fillSite(ctx, source, dir); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

func fillSite(ctx context.Context, source, dir string) error {
	// A go.work above the source belongs to the user's own code.
	env := []string{"GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off"}
	programs := map[string]string{"demo.wasm": "./wasm/demo", "scene.wasm": "./wasm/demo/scene", "chat.wasm": "./wasm/demo/chat"}
	for name, pkg := range programs {
		_, err := runGo(ctx, source, env, "build", "-mod=readonly", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir, name), pkg)
		if err != nil {
			return err
		}
	}
	// Asked in the module, whose go.mod may have chosen another toolchain.
	goroot, err := runGo(ctx, source, env, "env", "GOROOT")
	if err != nil {
		return err
	}
	return errors.Join(
		copyFile(dir, os.DirFS(filepath.Join(goroot, "lib", "wasm")), "wasm_exec.js"),
		copyFile(dir, os.DirFS(filepath.Join(source, "wasm")), "weft.js"),
		os.CopyFS(dir, web.Files),
	)
}

// writeSite builds the page and copies it into a folder, replacing an earlier one.
func writeSite(ctx context.Context, source, target string, log io.Writer) error {
	if err := checkTarget(target); err != nil {
		return err
	}
	dir, err := buildSite(ctx, source, log)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(target, 0o777); err != nil {
		return err
	}
	for _, file := range files {
		if err := copyFile(target, os.DirFS(dir), file.Name()); err != nil {
			return err
		}
	}
	fmt.Fprintf(log, "Wrote %d files to %s. Serve them over HTTPS, or from localhost.\n", len(files), target)
	return nil
}

// checkTarget refuses a folder in which the page could replace somebody's files.
// Hidden ones, such as .git, are safe.
func checkTarget(target string) error {
	entries, err := os.ReadDir(target)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has("demo.wasm") && has("scene.wasm") { // an earlier copy of the page
		return nil
	}
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			return fmt.Errorf("%s holds other files, such as %s: name a new or empty folder", target, entry.Name())
		}
	}
	return nil
}

func copyFile(dir string, from fs.FS, name string) error {
	data, err := fs.ReadFile(from, name)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, name), func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
