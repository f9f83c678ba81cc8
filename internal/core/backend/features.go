package backend

import (
	"context"
	"slices"
)

// Features lists every name that Info.Features may hold, sorted.
var Features = [...]string{"f16", "f64", "i64", "immediates", "packed-dot", "subgroups", "timestamps"}

type requiredKey struct{}

// WithRequired returns a context under which wgpu.Open passes over the adapters
// that lack one of the features. A list cannot go in wgpu.Options, which
// programs may compare with ==.
func WithRequired(ctx context.Context, features []string) context.Context {
	if ctx == nil {
		return nil // for Open to refuse
	}
	return context.WithValue(ctx, requiredKey{}, features)
}

// RequiredFrom returns what WithRequired put in a context.
func RequiredFrom(ctx context.Context) []string {
	features, _ := ctx.Value(requiredKey{}).([]string)
	return features
}

// LibraryAdds lists the features that wgpu-native 27 would bring to an adapter
// that has them, if that library took the place of the embedded driver.
func LibraryAdds(driver, api string) []string {
	switch {
	case driver != "embedded":
		return nil
	case api == "vulkan":
		return slices.Clone(Features[:])
	case api == "opengl":
		return []string{"packed-dot", "timestamps"}
	default: // wgpu has no f64 on Metal or Direct3D 12
		return []string{"f16", "i64", "immediates", "packed-dot", "subgroups", "timestamps"}
	}
}
