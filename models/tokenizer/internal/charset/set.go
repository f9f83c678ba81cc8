// Package charset has sets of characters, and the Unicode tables of Hugging Face's tokenizers.
//
// Package unicode cannot stand in for the tables. The reference takes its own from several libraries, which are frozen
// at versions of Unicode from 8 to 17, and Go's change with its releases. A text must get the same ids whatever built
// the program.
package charset

import (
	"cmp"
	"slices"
	"unicode"
)

// A Range is the characters from First to Last, inclusive.
type Range struct{ First, Last rune }

// A Set is an immutable set of characters.
type Set struct {
	ranges []Range  // in order, and neither overlapping nor adjacent
	bitmap []uint64 // the members below bitmapLimit, up to the last of them
}

// bitmapLimit is the end of the Basic Multilingual Plane, which holds nearly all text and takes 8 KiB.
const bitmapLimit = 1 << 16

// Of returns the union of ranges.
func Of(ranges ...Range) *Set {
	s := &Set{ranges: merge(ranges)}
	if len(s.ranges) > 0 {
		s.bitmap = make([]uint64, min(s.ranges[len(s.ranges)-1].Last, bitmapLimit-1)/64+1)
	}
	for _, r := range s.ranges {
		for c := r.First; c <= min(r.Last, bitmapLimit-1); c++ {
			s.bitmap[c/64] |= 1 << (c % 64)
		}
	}
	return s
}

// Has reports whether c is in the set.
func (s *Set) Has(c rune) bool {
	if word := uint(c) / 64; word < uint(len(s.bitmap)) {
		return s.bitmap[word]>>(uint(c)%64)&1 != 0
	}
	return s.search(c)
}

func (s *Set) search(c rune) bool {
	_, found := slices.BinarySearchFunc(s.ranges, c, Range.compare)
	return found
}

// compare returns 0 if c is in the range, and otherwise tells on which side of c the range lies.
func (r Range) compare(c rune) int {
	switch {
	case r.Last < c:
		return -1
	case r.First > c:
		return 1
	}
	return 0
}

// merge returns the fewest ranges, in order, that hold the same characters.
func merge(ranges []Range) []Range {
	var merged []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.First, b.First) }) {
		if n := len(merged); n > 0 && r.First <= merged[n-1].Last+1 {
			merged[n-1].Last = max(merged[n-1].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// Complement returns the characters that are in none of the ranges.
func Complement(ranges []Range) []Range {
	var gaps []Range
	next := rune(0)
	for _, r := range merge(ranges) {
		if next < r.First {
			gaps = append(gaps, Range{next, r.First - 1})
		}
		next = r.Last + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, Range{next, unicode.MaxRune})
	}
	return gaps
}

// Intersection returns the characters that are in both a and b.
func Intersection(a, b []Range) []Range {
	return Complement(append(Complement(a), Complement(b)...))
}
