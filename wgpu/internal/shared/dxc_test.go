package shared

import (
	"errors"
	"slices"
	"testing"
)

func TestChoiceOfDXC(t *testing.T) {
	versionOf := func(path string) (dxcVersion, error) {
		if v, ok := map[string]dxcVersion{"old": {1, 8, 2407}, "oldest": {1, 8, 2502}, "new": {1, 9, 0}}[path]; ok {
			return v, nil
		}
		return dxcVersion{}, errors.New("it states no version")
	}
	for _, c := range []struct {
		paths   []string
		want    string
		notices []string
	}{
		{},
		{paths: []string{"new", "old"}, want: "new"},
		{paths: []string{"junk", "oldest", "new"}, want: "oldest", notices: []string{"Passed over junk: it states no version"}},
		{paths: []string{"old"}, notices: []string{"Passed over old: it is DXC 1.8.2407, and wgpu-native needs 1.8.2502 or later"}},
	} {
		if got, notices := chooseDXC(c.paths, versionOf); got != c.want || !slices.Equal(notices, c.notices) {
			t.Errorf("of %q it chose %q, with the notices %q", c.paths, got, notices)
		}
	}
}
