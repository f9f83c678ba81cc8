//go:build !js

package packaging

import (
	"os"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
)

func TestSlowToolCrossCompilesWithoutCgo(t *testing.T) {
	testenv.Slow(t)
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			t.Run(system+"-"+arch, func(t *testing.T) {
				args := []string{"build", "-o", os.DevNull, "-ldflags=-s -w"}
				if system == "darwin" || system == "windows" && arch == "arm64" {
					// No other suite shares these objects, so spare the optimiser.
					args = append(args, "-gcflags=all=-N -l -dwarf=false")
				}
				checkout(t).with("CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch).run("go", append(args, "./cmd/weft")...)
			})
		}
	}
}
