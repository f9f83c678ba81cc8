//go:build !js

package npy_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func Example() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	var file bytes.Buffer
	x := ops.FromSlice(s, []int32{1, 2, 3, 4, 5, 6}, 2, 3)
	if err := npy.Save(ctx, &file, x.T()); err != nil {
		log.Fatal(err)
	}

	loaded, err := npy.Load(ctx, dev, &file)
	if err != nil {
		log.Fatal(err)
	}
	defer loaded.Release()
	fmt.Println(loaded.Shape())
	fmt.Println(tensor.Read[int32](ctx, loaded))
	// Output:
	// [3 2]
	// [1 4 2 5 3 6] <nil>
}

func ExampleStatArchive() {
	file, err := files.ReadFile("testdata/plain.npz")
	if err != nil {
		log.Fatal(err)
	}
	arrays, err := npy.StatArchive(context.Background(), bytes.NewReader(file), int64(len(file)))
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range arrays {
		fmt.Println(a.Name, a.Type, a.Shape)
	}
	// Output:
	// größe bool [2]
	// arr_0 float32 [2 3 4]
}
