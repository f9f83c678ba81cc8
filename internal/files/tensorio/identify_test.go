package tensorio

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestEmptyFileIsNamedPlainly(t *testing.T) {
	if _, err := Prefix(strings.NewReader(""), PrefixSize); !errors.Is(err, io.EOF) || err.Error() != "the file is empty" {
		t.Errorf("got the error %v", err)
	}
}

func TestIdentifyOldPicklesAndWideText(t *testing.T) {
	const magic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19."
	for want, prefixes := range map[Format][]string{
		oldTorch: { // with pickle protocols 0, 1, 2 and 4
			"L119547037146038801333356L\n.I1001\n.(dp0\n",
			"L119547037146038801333356L\n.M\xe9\x03.}q\x00",
			"\x80\x02" + magic,
			"\x80\x04\x95\x0d\x00\x00\x00\x00\x00\x00\x00" + magic,
		},
		pickle: {"}q\x00X\x01\x00\x00\x00a", "]q\x00G?\xf0", "ccollections\nOrderedDict\nq\x00", "ctorch._utils\n_rebuild_tensor_v2\n"},
		utf16:  {"\xff\xfe\x2d\x4e", "\xfe\xff\x001", "1\x00,\x002\x00\n\x00", "\x001\x00,\x002\x00\n"},
		utf32:  {"\xff\xfe\x00\x001\x00\x00\x00", "\x00\x00\xfe\xff\x00\x00\x001"},
		text:   {"cat\ndog\n", "L1,L2\n"},
		// A header of 65,279 bytes begins like a byte order mark.
		Safetensors: {"\xff\xfe\x00\x00\x00\x00\x00\x00{"},
		Unknown:     {"\x00\x00\x00\x00\x00\x00\x00\x00", "a\x00", "\x01\x00\x02\x00\x03\x00\x04\x00"},
	} {
		for _, prefix := range prefixes {
			if got := Identify([]byte(prefix)); got != want {
				t.Errorf("%q is taken for %q, want %q", prefix, got, want)
			}
		}
	}
}
