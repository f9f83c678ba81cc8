package llm_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/models/llm"
)

// The variables that tell a child process which model to weigh, and which file has its weights.
const modelToWeigh, fileToWeigh = "WEFT_TEST_LLM_WEIGH", "WEFT_TEST_LLM_FILE"

func TestSlowPeakMemoryFromSafetensors(t *testing.T) {
	modeltest.Need(t)
	path, err := hub.Download(t.Context(), smolLM2(t).Model, "model.safetensors", hub.Options{})
	check(t, err)
	weighApart(t, smolLM2(t).Model, path)
}

func TestPeakMemoryFromLlamaCppsFiles(t *testing.T) {
	r := llamaCppFiles(t)
	for _, file := range r.Files {
		t.Run(file.Name, func(t *testing.T) { weighApart(t, r.Path(file.Name), r.Path(file.Name)) })
	}
}

// weighApart runs TestWeighing in a process of its own, whose peak no other test has raised.
func weighApart(t *testing.T, model, file string) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWeighing$", "-test.v")
	child.Env = append(os.Environ(), modelToWeigh+"="+model, fileToWeigh+"="+file)
	output, err := child.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Error(err)
	}
}

// TestWeighing measures what loading SmolLM2, reading a long prompt and answering it add to the resident memory.
func TestWeighing(t *testing.T) {
	if os.Getenv(modelToWeigh) == "" {
		return
	}
	const capacity, bytesPerToken = 512, 30 * 2 * 3 * 64 * 2 // layers, keys and values, heads, width, f16
	file, err := os.Stat(os.Getenv(fileToWeigh))
	check(t, err)
	dev := testenv.CPU(t)
	before := processBytes(t, "VmRSS")
	m := open(t, dev, os.Getenv(modelToWeigh), llm.Options{ContextLength: capacity})
	opts := llm.GenerateOptions{MaxTokens: 100, Temperature: 0.7, TopK: 40}
	check(t, collect(converse(t, m).Reply(t.Context(), strings.Repeat("Tell me a long story. ", 50), opts)).err)

	peak, size := processBytes(t, "VmHWM")-before, float64(file.Size()+capacity*bytesPerToken)
	if t.Logf("the file and the cache are %.1f MB, and the peak %.1f MB: %+.1f%%", size/1e6, peak/1e6, 100*(peak/size-1)); peak > 1.15*size {
		t.Error("it may be 15% more")
	}
}

// processBytes returns one of the sizes that Linux keeps for this process.
func processBytes(t *testing.T, field string) float64 {
	status, err := os.ReadFile("/proc/self/status")
	check(t, err)
	var kibibytes float64
	_, rest, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(rest, &kibibytes)
	check(t, err)
	return kibibytes * 1024
}
