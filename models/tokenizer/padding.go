package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

type padding struct {
	length     int // the least; 0 or Off for none
	multiple   int // the length is rounded up to a multiple of this, unless it is 0
	side       Side
	id, typeID int32 // The id is noToken if the file has no padding.
}

// maxPadding is far more than any model's context, and keeps a wrong number from exhausting memory.
const maxPadding = 1 << 24

type paddingSpec struct {
	Strategy  json.RawMessage `json:"strategy"`
	Direction string          `json:"direction"`
	Multiple  int             `json:"pad_to_multiple_of"`
	ID        int32           `json:"pad_id"`
	TypeID    int32           `json:"pad_type_id"`
}

func (s *paddingSpec) parse() (padding, error) {
	if s == nil {
		return padding{side: Right, id: noToken}, nil
	}
	p := padding{multiple: s.Multiple, id: s.ID, typeID: s.TypeID}
	if string(s.Strategy) != `"BatchLongest"` { // An encoding is a batch of one, and so the longest.
		var strategy struct{ Fixed *int }
		if json.Unmarshal(s.Strategy, &strategy) != nil || strategy.Fixed == nil {
			return p, fmt.Errorf("the strategy %.100s is not supported", s.Strategy)
		}
		p.length = *strategy.Fixed
	}
	if min(p.length, p.multiple) < 0 || max(p.length, p.multiple) > maxPadding || min(p.id, p.typeID) < 0 {
		return p, fmt.Errorf("a number is negative, or a length is above %d", maxPadding)
	}
	var err error
	p.side, err = parseSide(s.Direction)
	return p, err
}

// paddingWith returns the file's settings, overridden by those of a call.
func (t *Tokenizer) paddingWith(opts EncodeOptions) (padding, error) {
	p := t.padding
	if opts.PadTo < Off || opts.PadTo > maxPadding {
		return p, fmt.Errorf("PadTo is %d, which is neither Off nor from 0 to %d", opts.PadTo, maxPadding)
	}
	if opts.PadTo != 0 {
		p.length, p.multiple = opts.PadTo, 0
	}
	if p.side = cmp.Or(opts.PadSide, p.side); p.side != Left && p.side != Right {
		return p, fmt.Errorf("PadSide is %d, which is neither Left nor Right", p.side)
	}
	var ok bool
	switch {
	case opts.PadToken != "":
		if p.id, ok = t.ID(opts.PadToken); !ok {
			return p, fmt.Errorf("PadToken %.100q is not in the vocabulary", opts.PadToken)
		}
	case p.id == noToken && p.length > 0:
		if p.id, ok = t.ID("[PAD]"); !ok {
			p.id, ok = t.ID("<pad>")
		}
		if !ok {
			return p, errors.New("the vocabulary has no padding token, so PadTo needs a PadToken")
		}
	}
	return p, nil
}

// amounts returns how many tokens of padding go before and after n others.
func (p padding) amounts(n int) (before, after int) {
	length := cmp.Or(p.length, n)
	if p.multiple > 0 {
		length = (length + p.multiple - 1) / p.multiple * p.multiple
	}
	if p.side == Left {
		return max(length-n, 0), 0
	}
	return 0, max(length-n, 0)
}

func (p padding) appendTo(e *Encoding, n int) {
	for range n {
		e.append(p.id, p.typeID, 0, noSequence, origin{})
	}
}
