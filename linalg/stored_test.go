package linalg_test

import (
	_ "embed"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/weftgpu/weft/linalg"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type tensors = []*tensor.Tensor

func all(results ...*tensor.Tensor) tensors { return results }

// functions has every function of the package, as testdata/generate.py calls NumPy's. Vectors
// that may have either sign are given as magnitudes.
var functions = map[string]func(s *ops.Scope, x tensors) tensors{
	"Solve": func(s *ops.Scope, x tensors) tensors { return all(linalg.Solve(s, x[0], x[1])) },
	"SolveTriangular": func(s *ops.Scope, x tensors) tensors {
		return all(linalg.SolveTriangular(s, x[0], x[1], linalg.TriangularOptions{}))
	},
	"Lstsq":      func(s *ops.Scope, x tensors) tensors { return all(linalg.Lstsq(s, x[0], x[1], linalg.RankOptions{})) },
	"Inv":        func(s *ops.Scope, x tensors) tensors { return all(linalg.Inv(s, x[0])) },
	"Det":        func(s *ops.Scope, x tensors) tensors { return all(linalg.Det(s, x[0])) },
	"SlogDet":    func(s *ops.Scope, x tensors) tensors { return all(linalg.SlogDet(s, x[0])) },
	"LU":         func(s *ops.Scope, x tensors) tensors { return all(linalg.LU(s, x[0])) },
	"Cholesky":   func(s *ops.Scope, x tensors) tensors { return all(linalg.Cholesky(s, x[0])) },
	"QR":         func(s *ops.Scope, x tensors) tensors { return all(linalg.QR(s, x[0])) },
	"Eigvalsh":   func(s *ops.Scope, x tensors) tensors { return all(linalg.Eigvalsh(s, x[0])) },
	"SVDVals":    func(s *ops.Scope, x tensors) tensors { return all(linalg.SVDVals(s, x[0])) },
	"Cond":       func(s *ops.Scope, x tensors) tensors { return all(linalg.Cond(s, x[0])) },
	"Pinv":       func(s *ops.Scope, x tensors) tensors { return all(linalg.Pinv(s, x[0], linalg.RankOptions{})) },
	"MatrixRank": func(s *ops.Scope, x tensors) tensors { return all(linalg.MatrixRank(s, x[0], linalg.RankOptions{})) },
	"Eigh": func(s *ops.Scope, x tensors) tensors {
		values, vectors := linalg.Eigh(s, x[0])
		return all(values, s.Abs(vectors))
	},
	"SVD": func(s *ops.Scope, x tensors) tensors {
		u, values, vt := linalg.SVD(s, x[0])
		return all(s.Abs(u), values, s.Abs(vt))
	},
	"MatrixNorm": func(s *ops.Scope, x tensors) (norms tensors) {
		for _, norm := range []linalg.Norm{linalg.NormFrobenius, linalg.NormNuclear, linalg.NormOne, linalg.NormTwo, linalg.NormInf} {
			norms = append(norms, linalg.MatrixNorm(s, x[0], norm))
		}
		return norms
	},
	"VectorNorm": func(s *ops.Scope, x tensors) (norms tensors) {
		for _, p := range []float64{0, 1, 2, 3, 0.5, math.Inf(1), math.Inf(-1)} {
			norms = append(norms, linalg.VectorNorm(s, x[0], p, 0, -1))
		}
		return norms
	},
}

//go:embed testdata/numpy.json
var storedJSON []byte

func TestStoredResults(t *testing.T) {
	// An entry is an operand under its name, or results under a function's and its operands'.
	var stored map[string][]struct {
		Shape  []int
		Values []float64
	}
	if err := json.Unmarshal(storedJSON, &stored); err != nil {
		t.Fatal(err)
	}
	eachRig(t, func(r rig) {
		called := map[string]bool{}
		for call, wanted := range stored {
			words := strings.Fields(call)
			if len(words) == 1 {
				continue
			}
			var operands tensors
			for _, name := range words[1:] {
				operands = append(operands, r.tensor(stored[name][0].Values, stored[name][0].Shape...))
			}
			epsilons := 100.0
			if words[1] == "pascal" {
				epsilons = 8500 // its condition number
			}
			for i, got := range functions[words[0]](r.s, operands) {
				r.want(call, got, epsilons, wanted[i].Values, wanted[i].Shape...)
			}
			called[words[0]] = true
		}
		if len(called) != len(functions) {
			r.Errorf("only these have stored results: %v", called)
		}
	})
}
