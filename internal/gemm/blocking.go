package gemm

// A Blocking is a choice of block sizes.
type Blocking struct {
	Name string // stable, since tuning caches store it
}

// Blockings lists the choices worth timing. The first is the default.
var Blockings = []Blocking{{Name: "packed"}}
