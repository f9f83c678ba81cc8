package tokenizer

import (
	"cmp"
	"fmt"
)

// A Truncation says which text of a pair loses tokens when the two are too long.
type Truncation int

const (
	// LongestFirst cuts the longer text, and both once they are equally long.
	LongestFirst Truncation = iota + 1
	// OnlyFirst cuts the first text. It is an error if none of that text would be left.
	OnlyFirst
	// OnlySecond cuts the second text. It is an error if none of that text would be left.
	OnlySecond
)

// A Side is an end of a list of tokens.
type Side int

const (
	Right Side = iota + 1 // the end
	Left                  // the start
)

func parseSide(direction string) (Side, error) {
	switch direction {
	case "", "Right":
		return Right, nil
	case "Left":
		return Left, nil
	}
	return 0, fmt.Errorf("the direction %q is not supported", direction)
}

type truncation struct {
	maxLength int // or Off
	strategy  Truncation
	side      Side
}

type truncationSpec struct {
	MaxLength int    `json:"max_length"`
	Strategy  string `json:"strategy"`
	Direction string `json:"direction"`
}

func (s *truncationSpec) parse() (truncation, error) {
	if s == nil {
		return truncation{Off, LongestFirst, Right}, nil
	}
	strategy, ok := map[string]Truncation{"LongestFirst": LongestFirst, "OnlyFirst": OnlyFirst, "OnlySecond": OnlySecond}[s.Strategy]
	if !ok {
		return truncation{}, fmt.Errorf("the strategy %q is not supported", s.Strategy)
	}
	if s.MaxLength < 0 {
		return truncation{}, fmt.Errorf("max_length is %d", s.MaxLength)
	}
	side, err := parseSide(s.Direction)
	return truncation{s.MaxLength, strategy, side}, err
}

// with returns the file's settings, overridden by those of a call.
func (t truncation) with(opts EncodeOptions) (truncation, error) {
	t = truncation{cmp.Or(opts.MaxLength, t.maxLength), cmp.Or(opts.Truncation, t.strategy), cmp.Or(opts.TruncateSide, t.side)}
	switch {
	case t.maxLength < Off:
		return t, fmt.Errorf("MaxLength is %d", t.maxLength)
	case t.strategy < LongestFirst || t.strategy > OnlySecond:
		return t, fmt.Errorf("Truncation(%d) is not a strategy", t.strategy)
	case t.side != Left && t.side != Right:
		return t, fmt.Errorf("TruncateSide is %d, which is neither Left nor Right", t.side)
	}
	return t, nil
}

// limit returns a number of tokens past which the length of the last text makes no difference, given that of the text
// before it. Which of the two is the longer does make one.
func (t truncation) limit(before int) int {
	if t.maxLength == Off || t.side == Left {
		return unlimited
	}
	return max(t.maxLength, before)
}

// apply shortens one or two sequences so that they fit beside some special tokens, and reports whether it had to.
func (t truncation) apply(sequences [][]token, special int) (truncated bool, err error) {
	var lengths [2]int
	for i, tokens := range sequences {
		lengths[i] = len(tokens)
	}
	room := t.maxLength - special
	cut := lengths[0] + lengths[1] - room
	switch {
	case t.maxLength == Off || cut <= 0:
		return false, nil
	case room < 0:
		return false, fmt.Errorf("a maximum length of %d is less than the %d special tokens", t.maxLength, special)
	case t.strategy == LongestFirst || room == 0:
		shorter := 0
		if lengths[0] > lengths[1] {
			shorter = 1
		}
		lengths[shorter] = min(lengths[shorter], room/2)
		lengths[1-shorter] = room - lengths[shorter]
	default:
		only := t.strategy - OnlyFirst
		if lengths[only] <= cut {
			name := [...]string{"first", "second"}[only]
			return false, fmt.Errorf("cutting the %s text alone to fit %d tokens would leave none of it", name, t.maxLength)
		}
		lengths[only] -= cut
	}
	for i, tokens := range sequences {
		if t.side == Left {
			sequences[i] = tokens[len(tokens)-lengths[i]:]
		} else {
			sequences[i] = tokens[:lengths[i]]
		}
	}
	return true, nil
}
