package gguf

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// The keys that each part of a split file has.
const (
	partIndexKey   = "split.no"
	partCountKey   = "split.count"
	tensorCountKey = "split.tensors.count"
)

// A part is a file's place in a split file. A whole file has a count of 0 or 1.
type part struct{ index, count int }

func (h *header) part() part {
	index, _ := asInt(h.metadata.Value(partIndexKey))
	count, _ := asInt(h.metadata.Value(partCountKey))
	return part{index, count}
}

func (p part) String() string { return fmt.Sprintf("part %d of %d", p.index+1, p.count) }

// suffix returns how the name of the part's file ends.
func (p part) suffix() string { return fmt.Sprintf("-%05d-of-%05d.gguf", p.index+1, p.count) }

// join gathers all the parts of a split file, given the one at path.
func (f *File) join(path string, given *header) error {
	own := given.part()
	stem, named := strings.CutSuffix(path, own.suffix())
	if !named {
		return fmt.Errorf("this is %v of a split file, so its name must end in %s for the others to be found", own, own.suffix())
	}
	for index := range own.count {
		h, want := given, part{index, own.count}
		if want != own {
			var err error
			if h, err = f.openSibling(stem+want.suffix(), want); err != nil {
				return err
			}
		}
		if index == 0 {
			f.Metadata = h.metadata
		}
		if err := f.add(h); err != nil {
			return err
		}
	}
	if total, stated := asInt(f.Metadata.Value(tensorCountKey)); stated && total != len(f.Tensors) {
		return fmt.Errorf("the parts should hold %d tensors, but hold %d", total, len(f.Tensors))
	}
	f.Metadata = slices.DeleteFunc(f.Metadata, func(e Entry) bool {
		return e.Key == partIndexKey || e.Key == partCountKey || e.Key == tensorCountKey
	})
	return nil
}

func (f *File) openSibling(path string, want part) (*header, error) {
	h, err := f.openPart(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%v is missing: %w", want, err)
	case err != nil:
		return nil, err
	case h.part() != want:
		return nil, fmt.Errorf("%s is not %v, as its name says", path, want)
	}
	return h, nil
}
