package embedding

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A pooling makes one vector of those of a sequence's tokens: the results of its modes, end to end.
type pooling struct {
	modes       []string
	skipsPrompt bool
}

// tokenWeights gives, for each mode, the weight of token i when those in [from, to) are pooled.
// All modes are weighted sums but "max", which takes the tokens that have any weight.
var tokenWeights = map[string]func(i, from, to int) float64{
	"cls":                  func(i, from, _ int) float64 { return oneIf(i == from) },
	"lasttoken":            func(i, _, to int) float64 { return oneIf(i == to-1) },
	"max":                  func(_, _, _ int) float64 { return 1 },
	"mean":                 func(_, from, to int) float64 { return 1 / float64(to-from) },
	"mean_sqrt_len_tokens": func(_, from, to int) float64 { return 1 / math.Sqrt(float64(to-from)) },
	"weightedmean":         func(i, from, to int) float64 { return float64(2*(i+1)) / float64((to-from)*(from+1+to)) },
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// modeFlags are how sentence-transformers first named the modes, in the order of their results.
var modeFlags = []struct{ key, mode string }{
	{"pooling_mode_cls_token", "cls"},
	{"pooling_mode_max_tokens", "max"},
	{"pooling_mode_mean_tokens", "mean"},
	{"pooling_mode_mean_sqrt_len_tokens", "mean_sqrt_len_tokens"},
	{"pooling_mode_weightedmean_tokens", "weightedmean"},
	{"pooling_mode_lasttoken", "lasttoken"},
}

// A modeList is one name in JSON, or a list of them.
type modeList []string

func (l *modeList) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]string)(l))
}

func readPooling(files fs.FS, name string) (pooling, error) {
	file := struct {
		Modes         modeList `json:"pooling_mode"`
		IncludePrompt bool     `json:"include_prompt"`
	}{IncludePrompt: true}
	known := []string{"pooling_mode", "include_prompt", "embedding_dimension", "word_embedding_dimension"}
	for _, flag := range modeFlags {
		known = append(known, flag.key)
	}
	all, err := readSettings(files, name, &file, known...)
	if err != nil {
		return pooling{}, err
	}
	if len(file.Modes) == 0 {
		for _, flag := range modeFlags {
			if all[flag.key] == true {
				file.Modes = append(file.Modes, flag.mode)
			}
		}
	}
	if len(file.Modes) == 0 {
		file.Modes = modeList{"mean"}
	}
	for _, mode := range file.Modes {
		if tokenWeights[mode] == nil {
			return pooling{}, unsupported(name, "the pooling mode %q", mode)
		}
	}
	return pooling{file.Modes, !file.IncludePrompt}, nil
}

// forward pools the tokens x [rows, width] into [sequences, modes·width]. It leaves out so
// many at the start of each sequence, though never all.
func (p pooling) forward(s *ops.Scope, x *tensor.Tensor, b *batch, skip int) *tensor.Tensor {
	var results []*tensor.Tensor
	for _, mode := range p.modes {
		weights, weigh := make([]float32, b.rows), tokenWeights[mode]
		for row, q := range b.placed() {
			from, to := min(skip, len(q.ids)-1), len(q.ids)
			for i := from; i < to; i++ {
				weights[row+i] = float32(weigh(i, from, to))
			}
		}
		results = append(results, poolGroups(s, x, ops.FromSlice(s, weights, b.rows, 1), b.groups, mode == "max"))
	}
	return s.Concat(1, results...)
}

func poolGroups(s *ops.Scope, x, weights *tensor.Tensor, groups []group, takesMax bool) *tensor.Tensor {
	reduce := s.Sum
	if takesMax {
		x, reduce = s.Where(s.Greater(weights, s.Scalar(0)), x, s.Scalar(math.Inf(-1))), s.Max
	} else {
		x = s.Mul(x, weights)
	}
	pooled := make([]*tensor.Tensor, len(groups))
	for i, g := range groups {
		pooled[i] = reduce(g.view(x), 1)
	}
	return s.Concat(0, pooled...)
}
