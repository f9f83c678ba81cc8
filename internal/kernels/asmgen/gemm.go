package main

// gemmKernels writes the kernels of package gemm, whose file kernels.go has
// their contracts.
func gemmKernels(u *unit) {
	tileKernels(u)
	for _, e := range []element{f32, f64} {
		table := gemmTable(e)
		writeIndirectRow(u, table+"indirectRow", e)
		writeWinogradInput(u, table+"winogradInput", e)
		writeWinogradOutput(u, table+"winogradOutput", e)
	}
	for _, e := range []element{f32, f64, f16, bf16, e4m3, e5m2, i8} {
		writeDots(u, gemmTable(e)+"dots", e)
		writeCombine(u, gemmTable(e)+"combine", e)
	}
}

// tileKernels writes the kernels that depend on the width of a tile.
func tileKernels(u *unit) {
	for _, e := range []element{f32, f64} {
		table := gemmTable(e)
		writeStrip(u, table+"strip", e, false)
		writeStrip(u, table+"indirect", e, true)
		writePanels(u, table+"panels", e)
		writePackPanels(u, table+"packPanels", e)
	}
	writeStrip(u, gemmTable(i32)+"strip", i32, false)
	writeStrip(u, "stripOfPairs", pairs, false)
}

func gemmTable(e element) string { return "kernels" + e.suffix + "." }
