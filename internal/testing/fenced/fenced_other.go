//go:build !unix

package fenced

import "testing"

func pages(_ testing.TB, size int) []byte { return make([]byte, size+8) }
