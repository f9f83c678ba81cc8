// Package pattern runs the regular expressions in tokenizer.json, in time linear in the length of the text.
//
// They are written for Oniguruma, and nearly all have a lookahead, which package regexp lacks. The backtracking
// libraries that have one take quadratic time or worse on some texts, and go by Go's version of Unicode. This matcher
// backtracks too, and so finds the same matches, but it is memoized: it tries each branch once at each position.
package pattern

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weftgpu/weft/models/tokenizer/internal/charset"
)

// A Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	program  []instruction
	start    int
	branches int // how many instructions are branches
}

type opcode uint8

const (
	opAccept  opcode = iota // the pattern, or the body of a lookaround, has matched
	opForward               // consume a character of set, and go to next
	opBack                  // the same, leftwards
	opBranch                // try next, and if that fails, other
	opIf                    // go to next if the program at other matches here
	opUnless                // go to next unless it does
)

type instruction struct {
	op          opcode
	next, other int
	set         *charset.Set
	branch      int     // the number of a branch among all branches
	first       byteSet // the bytes before which the program from here may match
}

// A byteSet has a bit for each ASCII character, and stands for all other bytes as well.
type byteSet [2]uint64

var allBytes = byteSet{^uint64(0), ^uint64(0)}

func (s byteSet) has(b byte) bool { return b >= utf8.RuneSelf || s[b/64]>>(b%64)&1 != 0 }

// These limits bound the time to compile, and the matcher's memory, which is a bit or two for each branch and byte.
const (
	maxLength       = 1 << 14
	maxInstructions = 1 << 12
	maxBranches     = 1 << 9
)

// Compile parses a pattern. What it cannot match as Oniguruma does, such as a backreference, is an error.
func Compile(pattern string) (*Pattern, error) {
	if len(pattern) > maxLength {
		return nil, fmt.Errorf("it is longer than %d bytes", maxLength)
	}
	tree, err := parse(pattern)
	if err != nil {
		return nil, err
	}
	c := compiler{sets: map[*charset.Range]*charset.Set{}}
	c.start = c.compile(tree, c.emit(instruction{op: opAccept, first: allBytes}), opForward)
	if c.err != nil {
		return nil, c.err
	}
	return &c.Pattern, nil
}

// accept is the place of the one opAccept.
const accept = 0

type compiler struct {
	Pattern
	sets  map[*charset.Range]*charset.Set // by the first range of a class, so that the copies in a repeat share a set
	nodes int                             // how many have been compiled, copies included
	err   error
}

func (c *compiler) emit(in instruction) int {
	c.program = append(c.program, in)
	return len(c.program) - 1
}

// compile emits the instructions that match n and then go to next, and returns the place of the first.
func (c *compiler) compile(n node, next int, direction opcode) int {
	if c.nodes++; c.nodes > 4*maxInstructions || len(c.program) > maxInstructions || c.branches > maxBranches {
		c.err = errors.New("it is too large")
	}
	if c.err != nil {
		return next
	}
	switch n := n.(type) {
	case class:
		return c.class(n, next, direction)
	case sequence:
		for i := range n {
			if direction == opForward {
				i = len(n) - 1 - i
			}
			next = c.compile(n[i], next, direction)
		}
	case choice:
		start := c.compile(n[len(n)-1], next, direction)
		for _, alternative := range slices.Backward(n[:len(n)-1]) {
			start = c.emit(c.branch(c.compile(alternative, next, direction), start, false))
		}
		return start
	case repeat:
		return c.repeat(n, next, direction)
	case lookaround:
		in := instruction{op: opIf, next: next, first: c.program[next].first}
		if n.negated {
			in.op = opUnless
		}
		if direction = opForward; n.behind {
			direction = opBack
		}
		in.other = c.compile(n.body, accept, direction)
		return c.emit(in)
	}
	return next
}

func (c *compiler) class(members class, next int, direction opcode) int {
	var key *charset.Range
	if len(members) > 0 {
		key = &members[0]
	}
	if c.sets[key] == nil {
		c.sets[key] = charset.Of(members...)
	}
	in := instruction{op: direction, next: next, set: c.sets[key]}
	for b := range rune(utf8.RuneSelf) {
		if direction == opBack || in.set.Has(b) {
			in.first[b/64] |= 1 << (b % 64)
		}
	}
	return c.emit(in)
}

// branch returns an instruction that prefers a to b, or b to a if it is lazy.
func (c *compiler) branch(a, b int, lazy bool) instruction {
	if lazy {
		a, b = b, a
	}
	c.branches++
	firstA, firstB := c.program[a].first, c.program[b].first
	return instruction{op: opBranch, next: a, other: b, branch: c.branches - 1, first: byteSet{firstA[0] | firstB[0], firstA[1] | firstB[1]}}
}

func (c *compiler) repeat(r repeat, next int, direction opcode) int {
	start := next
	if r.max == unbounded {
		// Engines disagree about such a loop, and the memo relies on every cycle consuming a character.
		if matchesEmpty(r.body) {
			c.err = errors.New("a repeat of something that may be empty is not supported")
		}
		start = c.emit(instruction{first: allBytes})
		loop := c.branch(c.compile(r.body, start, direction), next, r.lazy)
		c.program[start] = loop
	}
	for i := r.min; i < r.max && c.err == nil; i++ {
		start = c.emit(c.branch(c.compile(r.body, start, direction), next, r.lazy))
	}
	for i := 0; i < r.min && c.err == nil; i++ {
		start = c.compile(r.body, start, direction)
	}
	return start
}

func matchesEmpty(n node) bool {
	switch n := n.(type) {
	case class:
		return false
	case sequence:
		return !slices.ContainsFunc(n, func(part node) bool { return !matchesEmpty(part) })
	case choice:
		return slices.ContainsFunc(n, matchesEmpty)
	case repeat:
		return n.min == 0 || matchesEmpty(n.body)
	}
	return true
}
