package pattern

import (
	"slices"
	"unicode/utf8"
)

// A Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// A Matcher holds the memory of searches, for one goroutine to use again. Its zero value is ready.
//
// A state is a branch at a position. Whether the rest of the program matches from a state does not depend on how it was
// reached, so what is learnt holds for all the matches in a text.
type Matcher struct {
	pattern *Pattern
	text    []byte
	tried   bitmap // the states that have been entered
	matched bitmap // those of them, in lookarounds, that led to a match
	path    []step // the branches that the current attempt has passed
}

type step struct {
	place, position int32
	onOther         bool // the first way has failed
}

// AppendMatches appends the successive leftmost matches of p in text, which is valid UTF-8 and shorter than 2 GiB. As
// in Oniguruma, an empty match right after another match is left out.
func (m *Matcher) AppendMatches(dst []Span, p *Pattern, text []byte) []Span {
	m.pattern, m.text = p, text
	m.tried.reset(p.branches * (len(text) + 1))
	m.matched.reset(p.branches * (len(text) + 1))
	for start, lastEnd := 0, -1; start <= len(text); {
		end, ok := m.run(p.start, start, false)
		if ok {
			if end != lastEnd {
				dst = append(dst, Span{start, end})
			}
			lastEnd = end
			// The states at the end may have led to this match. All those past it have failed.
			m.tried.clearRange(end*p.branches, (end+1)*p.branches)
		}
		if ok && end > start {
			start = end
		} else {
			_, size := utf8.DecodeRune(text[start:])
			start += max(size, 1)
		}
	}
	m.text = nil
	return dst
}

// run matches the program from a place at a position, and returns where the match ends. For a lookaround it only
// reports whether there is one.
func (m *Matcher) run(place, position int, lookaround bool) (end int, ok bool) {
	program, text, base := m.pattern.program, m.text, len(m.path)
	for {
		in := &program[place]
		next, ok := in.next, true
		switch in.op {
		case opAccept:
			m.succeed(base, lookaround)
			return position, true
		case opForward:
			c, size := utf8.DecodeRune(text[position:])
			position, ok = position+size, size > 0 && in.set.Has(c)
		case opBack:
			c, size := utf8.DecodeLastRune(text[:position])
			position, ok = position-size, size > 0 && in.set.Has(c)
		case opIf, opUnless:
			_, found := m.run(in.other, position, true)
			ok = found == (in.op == opIf)
		case opBranch:
			switch state := m.state(place, position); {
			case position < len(text) && !program[next].first.has(text[position]):
				next = in.other
			case lookaround && m.matched.has(state):
				next = accept
			case m.tried.has(state):
				ok = false
			default:
				m.tried.add(state)
				m.path = append(m.path, step{place: int32(place), position: int32(position)})
			}
		}
		if place = next; !ok {
			if place, position, ok = m.backtrack(base); !ok {
				return 0, false
			}
		}
	}
}

func (m *Matcher) state(place, position int) int {
	return position*m.pattern.branches + m.pattern.program[place].branch
}

// backtrack returns the other way of the latest branch above base that has one left.
func (m *Matcher) backtrack(base int) (place, position int, ok bool) {
	for ; len(m.path) > base; m.path = m.path[:len(m.path)-1] {
		if last := &m.path[len(m.path)-1]; !last.onOther {
			last.onOther = true
			return m.pattern.program[last.place].other, int(last.position), true
		}
	}
	return 0, 0, false
}

// succeed ends an attempt that began at base. A later lookaround may come to the same states, and must not take them
// for failures.
func (m *Matcher) succeed(base int, lookaround bool) {
	if lookaround {
		for _, s := range m.path[base:] {
			m.matched.add(m.state(int(s.place), int(s.position)))
		}
	}
	m.path = m.path[:base]
}

type bitmap []uint64

func (b *bitmap) reset(bits int) {
	*b = slices.Grow((*b)[:0], bits/64+1)[:bits/64+1]
	clear(*b)
}

func (b bitmap) has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }

func (b bitmap) add(i int) { b[i>>6] |= 1 << (i & 63) }

func (b bitmap) clearRange(from, to int) {
	for from < to {
		n := min(to-from, 64-from&63)
		b[from>>6] &^= (1<<n - 1) << (from & 63)
		from += n
	}
}
