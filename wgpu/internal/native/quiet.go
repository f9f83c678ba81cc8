package native

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// Quiet is to be called before an instance is created.
//
// Mesa's device-select layer looks for a Wayland display whenever adapters are
// listed, and outside a desktop session complains on stderr each time. The
// layer only reorders adapters, so there it is switched off, unless the user has
// given it a preference. The variable stays set, since changing the environment
// is not safe once a driver has threads that read it.
var Quiet = sync.OnceFunc(func() {
	const off = "NODEVICE_SELECT"
	if runtime.GOOS == "linux" && !filepath.IsAbs(os.Getenv("XDG_RUNTIME_DIR")) &&
		os.Getenv(off) == "" && os.Getenv("MESA_VK_DEVICE_SELECT") == "" && os.Getenv("DRI_PRIME") == "" {
		_ = os.Setenv(off, "1") // at worst the layer prints
	}
})
