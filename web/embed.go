// Package web holds the demo's page, for cmd/demo to serve. It is not part of
// the library's API.
package web

import "embed"

// Files is the page, less what cmd/demo adds to it: the WebAssembly programs
// and the two scripts that start them.
//
//go:embed *.html *.css *.js *.svg *.webp
var Files embed.FS
