//go:build !js

package onnx_test

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// Of ONNX's plain node tests, at least leastPasses must pass on the CPU.
const plainNodeTests, leastPasses = 1305, 1100

// TestNodes runs ONNX's own tests of single operators. To run one: -run 'TestNodes/cpu/^abs$'.
func TestNodes(t *testing.T) {
	folders := caseFolders(t, "node")
	if len(folders) != plainNodeTests {
		t.Errorf("found %d tests, want %d", len(folders), plainNodeTests)
	}
	onCPU := runNodes(t, folders)
	if onCPU.total() == len(folders) && onCPU.passed < leastPasses {
		t.Errorf("%d tests pass on the CPU, want at least %d", onCPU.passed, leastPasses)
	}
}

// TestNodesOfONNXRuntime runs MatMulNBits, as ONNX Runtime's quantiser writes it. None may be refused.
func TestNodesOfONNXRuntime(t *testing.T) {
	folders := caseFolders(t, "nbits")
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		runNodesOn(t, dev, folders, func(string, error) bool { return false })
	})
}

// TestExpandedNodes runs the tests that spell an operator out as a graph of simpler ones.
func TestExpandedNodes(t *testing.T) {
	runNodes(t, caseFolders(t, "expanded"))
}

// runNodes runs the tests on each device, and returns the CPU's tally.
func runNodes(t *testing.T, folders []string) (onCPU tally) {
	cpu := testenv.CPU(t)
	t.Run("cpu", func(t *testing.T) {
		onCPU = runNodesOn(t, cpu, folders, func(string, error) bool { return true })
	})
	for _, driver := range testenv.Drivers() {
		t.Run(driver, func(t *testing.T) {
			dev := testenv.WebGPUWith(t.Context(), t, wgpu.Options{Driver: driver})
			lacksF64 := !slices.Contains(dev.Info().Features, "f64")
			runNodesOn(t, dev, folders, func(folder string, refusal error) bool {
				return lacksF64 && namesF64.MatchString(refusal.Error()) || runFolder(t.Context(), cpu, folder) != nil
			})
			for _, notice := range dev.Notices() {
				t.Log(notice)
			}
		})
	}
	return onCPU
}

var namesF64 = regexp.MustCompile(`\b(f64|float64)\b`)

type tally struct{ passed, refused, failed int }

func (n tally) total() int { return n.passed + n.refused + n.failed }

// runNodesOn runs a subtest for each folder. One that is refused by name is skipped, if it may be refused.
func runNodesOn(t *testing.T, dev *tensor.Device, folders []string, mayRefuse func(folder string, refusal error) bool) (n tally) {
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			switch err := runFolder(t.Context(), dev, folder); {
			case err == nil:
				n.passed++
			case !errors.Is(err, tensor.ErrUnsupported):
				n.failed++
				t.Error(err)
			case !mayRefuse(folder, err):
				n.failed++
				t.Errorf("it passes on the CPU, but here: %v", err)
			default:
				n.refused++
				t.Skip(err)
			}
		})
	}
	t.Logf("%d passed, %d were refused by name, and %d failed", n.passed, n.refused, n.failed)
	return n
}
