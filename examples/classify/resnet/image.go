package resnet

import (
	"image"

	"github.com/weftgpu/weft/imaging"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Size is the height and width of the model's input.
const Size = 224

// Input turns some pictures into the model's input, [pictures, 3, Size, Size], by the steps that it
// was trained with. It sees the middle 95% of each, over white.
func Input(s *ops.Scope, pictures ...image.Image) *tensor.Tensor {
	return imaging.Prepare(s, pictures, imaging.PrepareOptions{
		ShortSide: 235,
		Filter:    imaging.Bicubic,
		Crop:      image.Pt(Size, Size),
		Options:   imaging.ImageNet(),
	})
}
