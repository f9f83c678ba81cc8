package embedded

import "testing"

func TestNameInEachVersionOfTheLibrary(t *testing.T) {
	for _, c := range []struct{ vendor, device, description, name, version string }{
		{"0x10de", "0x2330", "NVIDIA H100", "NVIDIA H100", ""},
		{"V3DV Mesa", "V3D 7.1.7", "Mesa 24.2.8", "V3D 7.1.7", "V3DV Mesa Mesa 24.2.8"},
	} {
		if name, version := nameAndVersion(c.vendor, c.device, c.description); name != c.name || version != c.version {
			t.Errorf("%+v: got %q and %q", c, name, version)
		}
	}
}
