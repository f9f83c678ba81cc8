package nn

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A LayerNorm is a layer of [ops.Scope.LayerNorm]. Either tensor may be nil.
type LayerNorm struct {
	Weight, Bias *tensor.Tensor // [Width]
	Eps          float64        // 1e-5 if 0
}

// NewLayerNorm returns a layer with weights of 1 and biases of 0.
func NewLayerNorm(s *ops.Scope, width int) LayerNorm {
	return LayerNorm{Weight: s.Ones(dtype.F32, width), Bias: s.Zeros(dtype.F32, width)}
}

// Forward normalises x [..., Width] along its last axis.
func (n LayerNorm) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.LayerNorm(x, ops.NormOptions{Weight: n.Weight, Bias: n.Bias, Eps: n.Eps})
}

// An RMSNorm is a layer of [ops.Scope.RMSNorm].
type RMSNorm struct {
	Weight *tensor.Tensor // [Width], or nil
	Eps    float64        // 1e-5 if 0, where PyTorch has the dtype's epsilon
}

// NewRMSNorm returns a layer with weights of 1.
func NewRMSNorm(s *ops.Scope, width int) RMSNorm { return RMSNorm{Weight: s.Ones(dtype.F32, width)} }

// Forward normalises x [..., Width] along its last axis.
func (n RMSNorm) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.RMSNorm(x, ops.NormOptions{Weight: n.Weight, Eps: n.Eps})
}

// A GroupNorm is a layer of [ops.Scope.GroupNorm]. With a group for each channel, it is
// instance normalisation.
type GroupNorm struct {
	Weight, Bias *tensor.Tensor // [C], or nil
	Groups       int
	Eps          float64 // 1e-5 if 0
}

// NewGroupNorm returns a layer with weights of 1 and biases of 0.
func NewGroupNorm(s *ops.Scope, groups, channels int) GroupNorm {
	if groups < 1 || channels%groups != 0 {
		failed := refuse(s, "NewGroupNorm", shapeError("%d channels cannot be split into %d groups", channels, groups))
		return GroupNorm{Weight: failed, Bias: failed, Groups: groups}
	}
	return GroupNorm{Weight: s.Ones(dtype.F32, channels), Bias: s.Zeros(dtype.F32, channels), Groups: groups}
}

// Forward normalises each group of the channels of x [N, C, ...].
func (n GroupNorm) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.GroupNorm(x, n.Groups, ops.NormOptions{Weight: n.Weight, Bias: n.Bias, Eps: n.Eps})
}

// A BatchNorm normalises each channel of x [N, C, ...], as PyTorch's BatchNorm1d,
// BatchNorm2d and BatchNorm3d do.
type BatchNorm struct {
	Weight, Bias *tensor.Tensor // [C], or nil

	RunningMean, RunningVar *tensor.Tensor `nn:",buffer"`
	NumBatchesTracked       *tensor.Tensor // an int32, or nil

	Momentum float64 // the share of each batch in the running statistics; 0.1 if 0
	Eps      float64 // 1e-5 if 0
}

// NewBatchNorm returns a layer with weights and variances of 1, and biases and means of 0.
func NewBatchNorm(s *ops.Scope, channels int) BatchNorm {
	return BatchNorm{
		Weight: s.Ones(dtype.F32, channels), Bias: s.Zeros(dtype.F32, channels),
		RunningMean: s.Zeros(dtype.F32, channels), RunningVar: s.Ones(dtype.F32, channels), NumBatchesTracked: s.Zeros(dtype.I32),
	}
}

// Forward normalises x. In training it uses x's own statistics, and moves the running ones
// towards them. Otherwise it uses the running ones.
func (n BatchNorm) Forward(s *ops.Scope, x *tensor.Tensor, training bool) *tensor.Tensor {
	opts := ops.NormOptions{Weight: n.Weight, Bias: n.Bias, Eps: n.Eps}
	if !training {
		return s.BatchNorm(x, n.RunningMean, n.RunningVar, opts)
	}
	y, mean, variance := s.BatchNormTraining(x, opts)
	if y.Err() != nil { // the running statistics are left as they are
		return y
	}
	count := float64(x.Len() / max(x.Dim(1), 1))
	if count < 2 {
		return refuse(s, "BatchNorm", shapeError("training needs more than one value for each channel, not shape %v", x.Shape()))
	}
	if err := n.checkRunning(mean.Shape()); err != nil {
		return refuse(s, "BatchNorm", err)
	}
	err := cmp.Or(n.follow(s, n.RunningMean, mean, 1), n.follow(s, n.RunningVar, variance, count/(count-1)))
	if err == nil && n.NumBatchesTracked != nil {
		err = s.AddAssign(n.NumBatchesTracked, s.Scalar(1))
	}
	if err != nil {
		return refuse(s, "BatchNorm", err)
	}
	return y
}

// checkRunning reports why the running statistics could not follow a batch's, of some shape.
func (n BatchNorm) checkRunning(shape []int) error {
	switch {
	case n.RunningMean == nil || n.RunningVar == nil:
		return argumentError("RunningMean or RunningVar is nil: to keep no statistics, use Scope.BatchNormTraining")
	case !(n.Momentum >= 0 && n.Momentum <= 1):
		return argumentError("Momentum must be from 0 to 1, not %v", n.Momentum)
	}
	err := cmp.Or(n.RunningMean.Err(), n.RunningVar.Err())
	if err == nil && (!slices.Equal(n.RunningMean.Shape(), shape) || !slices.Equal(n.RunningVar.Shape(), shape)) {
		return shapeError("RunningMean and RunningVar must be %v, not %v and %v", shape, n.RunningMean.Shape(), n.RunningVar.Shape())
	}
	return err
}

// follow moves a running statistic towards a batch's, times a correction.
func (n BatchNorm) follow(s *ops.Scope, running, batch *tensor.Tensor, correction float64) error {
	momentum := cmp.Or(n.Momentum, 0.1)
	batch = s.Cast(s.Mul(s.Detach(batch), s.Scalar(momentum*correction)), running.DType())
	return s.Assign(running, s.Add(s.Mul(running, s.Scalar(1-momentum)), batch))
}
