// Package dynlib finds and loads shared libraries at run time, without cgo.
package dynlib

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// Find returns the installed copies of a library, best first. It is given the
// name without the system's prefix and suffix, and any folders to try first.
//
// Loading a library runs its code, so the working folder, which may hold
// anything, is never searched for its own sake. That rules out the system
// loader's own search, and every relative entry of a variable.
func Find(name string, first ...string) []string {
	var paths []string
	var seen []os.FileInfo
	for _, folder := range slices.Concat(first, folders()) {
		if !filepath.IsAbs(folder) {
			continue
		}
		path := filepath.Join(folder, fileName(name))
		file, err := os.Stat(path)
		if err == nil && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(file, other) }) {
			paths, seen = append(paths, path), append(seen, file)
		}
	}
	return paths
}

func fileName(name string) string {
	switch runtime.GOOS {
	case "windows":
		return name + ".dll"
	case "darwin":
		return "lib" + name + ".dylib"
	default:
		return "lib" + name + ".so"
	}
}

// folders goes from what belongs to this program to what belongs to the machine.
// An unset variable leaves a relative path, which Find skips.
func folders() []string {
	under := func(variable, folder string) string { return filepath.Join(os.Getenv(variable), folder) }
	list := func(variable string) []string { return filepath.SplitList(os.Getenv(variable)) }
	switch runtime.GOOS {
	case "windows":
		return slices.Concat(
			[]string{programFolder(), under("CONDA_PREFIX", "Library/bin"), under("CONDA_PREFIX", "Library/lib")},
			list("PATH"), []string{under("SystemRoot", "System32")})
	case "darwin":
		return slices.Concat(
			[]string{programFolder(), under("CONDA_PREFIX", "lib")}, list("DYLD_LIBRARY_PATH"),
			[]string{under("HOMEBREW_PREFIX", "lib"), "/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"})
	default:
		multiarch := map[string]string{"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}[runtime.GOARCH]
		return slices.Concat(
			[]string{programFolder(), under("CONDA_PREFIX", "lib")}, list("LD_LIBRARY_PATH"),
			[]string{under("HOMEBREW_PREFIX", "lib"), "/home/linuxbrew/.linuxbrew/lib"},
			[]string{"/usr/local/lib64", "/usr/local/lib", "/usr/lib/" + multiarch, "/usr/lib64", "/usr/lib"})
	}
}

// programFolder returns the folder of the running executable, or "".
func programFolder() string {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(program)
}
