package main

// gemmKernels writes the kernels of package gemm, whose file kernels.go has
// their contracts.
func gemmKernels(u *unit) {
	productKernels(u)
	for _, e := range []element{f32, f64} {
		table := gemmTable(e)
		writeIndirectRow(u, table+"indirectRow", e)
		writeWinogradInput(u, table+"winogradInput", e)
		writeWinogradOutput(u, table+"winogradOutput", e)
	}
}

// productKernels writes the kernels of package gemm that also have an AVX-512 version.
func productKernels(u *unit) {
	for _, e := range []element{f32, f64} {
		table := gemmTable(e)
		writeStrip(u, table+"strip", e, false)
		writeStrip(u, table+"indirect", e, true)
		writePanels(u, table+"panels", e)
		writePackPanels(u, table+"packPanels", e)
	}
	writeStrip(u, gemmTable(i32)+"strip", i32, false)
	writeStrip(u, "stripOfPairs", pairs, false)
	if _, inBrowser := u.machine.(*wasm); !inBrowser { // where they would add to every program's download
		writePanels(u, "panelsOfPairs", pairs)
		writePanels(u, "panelsOfQuads", quads)
	}
	for _, e := range []element{f32, f64, f16, bf16, e4m3, e5m2, i8} {
		writeDots(u, gemmTable(e)+either(u.isWide(), "wideDots", "dots"), e)
		writeCombine(u, gemmTable(e)+either(u.isWide(), "wideCombine", "combine"), e)
	}
}

func gemmTable(e element) string { return "kernels" + e.suffix + "." }
