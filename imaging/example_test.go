package imaging_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/imaging"
	"github.com/weftgpu/weft/ops"
)

// This makes the negative of an image.
func Example() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	img := image.NewNRGBA(image.Rect(0, 0, 4, 2))
	img.Set(0, 0, color.NRGBA{R: 255, G: 55, A: 255})

	x := imaging.ToTensor(s, img, imaging.Options{})
	negative, err := imaging.FromTensor(ctx, s.Sub(s.Scalar(1), x), imaging.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.Shape(), negative.At(0, 0))
	// Output: [3 2 4] {0 200 255 255}
}

// These are the steps of torchvision's classifiers.
func ExamplePrepare() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	wide, tall := image.NewGray(image.Rect(0, 0, 640, 480)), image.NewRGBA(image.Rect(0, 0, 300, 500))
	x := imaging.Prepare(s, []image.Image{wide, tall}, imaging.PrepareOptions{
		ShortSide: 256,
		Filter:    imaging.Bilinear,
		Crop:      image.Pt(224, 224),
		Options:   imaging.ImageNet(),
	})
	fmt.Println(x.Shape())
	// Output: [2 3 224 224]
}

func ExampleResize() {
	img := &image.Gray{Pix: []uint8{0, 100}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}
	wider, err := imaging.Resize(img, image.Pt(4, 1), imaging.Bilinear)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", wider.(*image.Gray).Pix)
	// Output: [0 25 75 100]
}
