// Package imaging turns images into tensors and back, and prepares them as vision models expect.
//
//	img, err := imaging.Decode(file)
//	x := imaging.Prepare(s, []image.Image{img}, imaging.PrepareOptions{
//		ShortSide: 256,
//		Filter:    imaging.Bilinear,
//		Crop:      image.Pt(224, 224),
//		Options:   imaging.ImageNet(),
//	})
//
// Most such models were trained on Pillow's output, and their results move if an image is resized
// in any other way. So the work is done on the host, in Pillow's own arithmetic, and gives the same
// pixels for every device. To resize a tensor on its device, with a gradient, use [ops.Scope.Resize].
//
// Any [image.Image] is accepted, whatever its bounds, of up to 2²⁸ pixels and 2²⁴ on a side. The
// images returned are of package image's own types, and start at (0, 0). Colour profiles are ignored.
package imaging
