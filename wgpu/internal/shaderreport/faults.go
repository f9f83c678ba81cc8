package main

import (
	"fmt"
	"regexp"
	"strings"
)

// minOverlap is how many multiply-adds must come between a fetch and the wait
// for it. A GCN wave takes 512 cycles over these, about the latency of memory.
const minOverlap = 128

// faults lists the rules that a shader breaks.
func faults(s *shader, r result) []string {
	var found []string
	if names := bareArrayFunctions(s.source); len(names) > 0 {
		found = append(found, "a bare array is returned by "+strings.Join(names, ", "))
	}
	if r.refusal != "" {
		found = append(found, "naga refuses it: "+r.refusal)
	}
	for _, b := range r.builds {
		for _, fault := range b.faults(s.floor) {
			found = append(found, b.family+": "+fault)
		}
	}
	return found
}

func (b *build) faults(floor int) []string {
	var found []string
	note := func(broken bool, format string, args ...any) {
		if broken {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	note(b.spills > 0, "%d registers spill", b.spills)
	note(b.scratch > 0, "it takes %d bytes of scratch memory", b.scratch)
	note(floor > 0 && b.hot == nil, "it has no loop")
	if hot := b.hot; floor > 0 && hot != nil {
		note(hot.Share() < float64(floor), "the hot loop is %.1f%% multiply-adds, under %d%%", hot.Share(), floor)
		note(hot.Fetches > 0 && hot.Overlap < minOverlap, "a fetch is waited for after %d multiply-adds, under %d", hot.Overlap, minOverlap)
	}
	return found
}

var (
	wgslComment  = regexp.MustCompile(`//.*`)
	wgslAlias    = regexp.MustCompile(`\balias\s+(\w+)\s*=\s*(\w+)`)
	wgslFunction = regexp.MustCompile(`\bfn\s+(\w+)[^{]*->\s*(\w+)`)
)

// bareArrayFunctions names the functions that return an array, perhaps through
// aliases. naga 0.19 writes HLSL for them that drops the array from the type.
func bareArrayFunctions(source string) []string {
	source = wgslComment.ReplaceAllString(source, "")
	aliases := map[string]string{}
	for _, match := range wgslAlias.FindAllStringSubmatch(source, -1) {
		aliases[match[1]] = match[2]
	}
	var names []string
	for _, match := range wgslFunction.FindAllStringSubmatch(source, -1) {
		result := match[2]
		for range aliases { // no chain is longer, unless it is a cycle
			if next, ok := aliases[result]; ok {
				result = next
			}
		}
		if result == "array" {
			names = append(names, match[1])
		}
	}
	return names
}
