package embedded

import "strings"

// nameAndVersion returns the adapter's name and its driver's version, from the
// fields of a WGPUAdapterInfo. Wgpu 0.19.4 puts the PCI number in device and the
// name in description, and tells no version. In 22.1 device is the name, and
// the other two are the driver's name and version.
func nameAndVersion(vendor, device, description string) (name, version string) {
	if strings.HasPrefix(device, "0x") {
		return description, ""
	}
	return device, strings.TrimSpace(vendor + " " + description)
}
