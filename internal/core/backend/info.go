package backend

// Info describes a device.
type Info struct {
	Name     string   // the adapter's or the processor's own name
	Class    Class    // what kind of processor it is
	API      string   // "cpu", "vulkan", "metal", "d3d12", "opengl" or "browser"
	Driver   string   // "embedded", "shared" or "browser"; on the CPU, the instruction set
	Version  string   // of the system's driver, if known; tuning results depend on it
	Features []string // optional abilities in use, sorted: "f16", "f64", "i64", "subgroups", ...

	MaxBuffer int            // bytes in the largest buffer
	Limits    map[string]int // other limits, under their WebGPU names where they have one

	// Notices lists, as sentences, where the device has had to settle for a
	// slower path. It may be nil.
	Notices func() []string
}

// A Class is a kind of processor.
type Class string

// The classes.
const (
	CPU        Class = "cpu"
	Discrete   Class = "discrete GPU"
	Integrated Class = "integrated GPU"
	Software   Class = "software adapter" // WebGPU emulated on the CPU
)
