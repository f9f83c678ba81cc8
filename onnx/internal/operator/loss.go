package operator

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
)

func lossRows() map[string]row {
	return map[string]row{
		"NegativeLogLikelihoodLoss": {since: 12, in: arity{2, 3}, traits: widens, build: likelihoodLoss(false)},
		"SoftmaxCrossEntropyLoss":   {since: 12, in: arity{2, 3}, out: 2, traits: widens, build: likelihoodLoss(true)},
	}
}

// likelihoodLoss builds a loss on log-probabilities [N, C, ...], or on the scores that give them.
func likelihoodLoss(takesScores bool) func(*node) function {
	return func(n *node) function {
		reduction := n.oneOf("reduction", "mean", "sum", "none")
		ignores, ignored := n.has("ignore_index"), n.int("ignore_index", 0)
		return func(c *call) *Tensor {
			x, labels := c.ranked(0, 2, anyRank), c.toInt32(c.raw(1))
			need(slices.Equal(labels.Shape(), slices.Delete(x.Shape(), 1, 2)), "labels of shape %v do not fit an input of shape %v", labels.Shape(), x.Shape())
			if takesScores {
				x = logSoftmax(c.Scope, x, 1)
				c.set(1, x)
			}
			counts := c.Ones(dtype.Bool, labels.Shape()...)
			if ignores && int(int32(ignored)) == ignored {
				counts = c.NotEqual(labels, c.Scalar(float64(ignored)))
			}
			labels = c.Where(counts, labels, c.Scalar(0))
			labels = c.failIf(labels, c.Less(labels, c.Scalar(0)), c.Cast(labels, dtype.F32), "label %.0f is not one of %d classes", x.Dim(1))
			weights := c.Cast(counts, x.DType())
			if c.has(2) {
				weights = c.Where(counts, c.IndexSelect(c.ranked(2, 1, 1), 0, labels), c.Scalar(0))
			}
			losses := c.Where(counts, c.Mul(c.Neg(c.Gather(x, 1, labels.Unsqueeze(1)).Squeeze(1)), weights), c.Scalar(0))
			switch reduction {
			case "none":
				return losses
			case "sum":
				return c.Sum(losses)
			default:
				return c.Div(c.Sum(losses), c.Sum(weights))
			}
		}
	}
}
