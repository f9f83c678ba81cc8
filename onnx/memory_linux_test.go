package onnx_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/onnxcase"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/onnx"
)

// mostMemory bounds what loading adds to a process's resident memory, as a multiple of the model's files.
const mostMemory = 1.3

// folderToWeigh is the variable that tells a child process which model to load.
const folderToWeigh = "WEFT_TEST_ONNX_WEIGH"

// TestLoadingPeak loads each model in a process of its own, whose peak no other test has raised.
func TestLoadingPeak(t *testing.T) {
	if folder := os.Getenv(folderToWeigh); folder != "" {
		weighLoading(t, folder)
		return
	}
	for _, folder := range caseFolders(t, "models") {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestLoadingPeak$", "-test.v")
			child.Env = append(os.Environ(), folderToWeigh+"="+folder)
			output, err := child.CombinedOutput()
			if t.Logf("%s", output); err != nil {
				t.Error(err)
			}
		})
	}
}

func weighLoading(t *testing.T, folder string) {
	path, dev := filepath.Join(folder, onnxcase.ModelFile), testenv.CPU(t)
	before := processBytes(t, "VmRSS")
	model, err := onnx.LoadPath(t.Context(), dev, path, onnx.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	peak, size := processBytes(t, "VmHWM")-before, modelBytes(t, path)
	if t.Logf("loading %.1f MB took %.1f MB, or %.2f times as much", size/1e6, peak/1e6, peak/size); peak > mostMemory*size {
		t.Errorf("it may take %v times as much", mostMemory)
	}
}

// modelBytes returns the size of a model, and of the external data that PyTorch names after it.
func modelBytes(t *testing.T, path string) (size float64) {
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if data, err := os.Stat(path + ".data"); err == nil {
		size = float64(data.Size())
	}
	return size + float64(info.Size())
}

// processBytes returns one of the sizes that Linux keeps for this process.
func processBytes(t *testing.T, field string) float64 {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	var kibibytes float64
	_, rest, _ := strings.Cut(string(status), field+":")
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		t.Fatalf("reading %s: %v", field, err)
	}
	return kibibytes * 1024
}
