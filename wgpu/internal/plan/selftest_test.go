package plan_test

import (
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/knownanswer"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// Without a problem, a kind's tuned kernels would pass their self-test unseen.
func TestKindsWithAlgorithmsHaveKnownAnswers(t *testing.T) {
	for _, sampler := range samplers {
		op := &newSample(0, sampler.draw).op
		if len(plan.Names(op, richCaps(backend.Discrete))) > 0 && len(knownanswer.Problems(op.Kind, knownanswer.TypesOf(op))) == 0 {
			t.Errorf("package knownanswer has no %s", op.Kind.Name())
		}
	}
}
