//go:build !js

package tuning

import "strings"

// modelName drops the number that package wgpu gives each of several identical
// adapters, as in "Radeon #2", so that they share their winners.
func modelName(name string) string {
	if model, numbered := strings.CutSuffix(strings.TrimRight(name, "0123456789"), " #"); numbered {
		return model
	}
	return name
}
