// Package insertion sorts lists of a few axes or candidates. The standard
// stable sort would add about 4 KB to a gzipped wasm binary for each type.
package insertion

// Sort orders s by cmp, and keeps equal elements in their order.
func Sort[T any](s []T, cmp func(a, b T) int) {
	for i := range s {
		for j := i; j > 0 && cmp(s[j-1], s[j]) > 0; j-- {
			s[j-1], s[j] = s[j], s[j-1]
		}
	}
}
