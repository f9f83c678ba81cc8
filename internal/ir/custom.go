package ir

// Custom runs a user's WGSL.
type Custom struct {
	Source, Entry string
	Workgroups    [3]int
}

// Name implements Kind.
func (Custom) Name() string { return "custom" }
