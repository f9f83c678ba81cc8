package main

// gemmKernels writes the kernels of package gemm, whose file kernels.go has
// their contracts.
func gemmKernels(u *unit) {
	for _, e := range []element{f32, f64} {
		table := "kernels" + e.suffix + "."
		writeStrip(u, table+"strip", e, false)
		writeStrip(u, table+"indirect", e, true)
		writeIndirectRow(u, table+"indirectRow", e)
		writePanels(u, table+"panels", e)
		writePackPanels(u, table+"packPanels", e)
		writeWinogradInput(u, table+"winogradInput", e)
		writeWinogradOutput(u, table+"winogradOutput", e)
		writeDots(u, table+"dots", e)
		writeCombine(u, table+"combine", e)
	}
	for _, e := range []element{f16, bf16, e4m3, e5m2, i8} {
		writeDots(u, "kernels"+e.suffix+".dots", e)
		writeCombine(u, "kernels"+e.suffix+".combine", e)
	}
	writeStrip(u, "kernelsI32.strip", i32, false)
	writeStrip(u, "stripOfPairs", pairs, false)
}
