// Package engine runs ops on a backend. It owns all that is the same on every
// device: memory and its pool, ownership, sticky and late errors, aliasing, the
// kernel cache, and the tracing, fusion and replay of programs.
//
// Memory has three layers. A block is a backend buffer. A storage is what
// views alias; several storages may share a block until one is written. A
// lease is one owner's claim on a storage, which that owner's views borrow.
//
// Every op reaches a backend through [Scope.Submit]. One mutex a device guards
// the bookkeeping, and is never held across a call into the backend.
package engine
