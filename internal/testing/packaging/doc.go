// Package packaging has only tests. They hold the module to what it promises
// of its imports, its sizes, its targets and its ways of being installed.
package packaging
