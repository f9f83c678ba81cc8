// Package tensorio holds what the readers of tensor files share: a stream that
// never trusts a header's sizes, the decoding of stored elements, and the
// naming of files that turn out to be something else.
package tensorio
