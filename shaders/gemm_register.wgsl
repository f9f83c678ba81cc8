// The product without workgroup memory or barriers. Each thread sums HIGH×WIDE
// adjacent blocks on its own, four steps at a time, in one unrolled body.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let tile = tile_of(thread_index(thread, u32(THREADS)));
  if (tile.batch >= params.batches) {
    return;
  }
  //#for I in HIGH
  let rows_I = lines_a(tile.batch, tile.row + 4u * u32(I));
  //#end
  //#for J in WIDE
  let cols_J = lines_b(tile.batch, tile.col + 4u * u32(J));
  //#end

  var sums: Sums;
  for (var k = tile.first; k < tile.end; k += 4u) {
    let along_a = steps_a(k);
    let along_b = steps_b(k);
    //#for J in WIDE
    let b_J = block_b(cols_J, along_b, tile.end - k);
    //#end
    //#for I in HIGH
    let a_I = transposed(block_a(rows_I, along_a, tile.end - k));
    //#for J in WIDE
    //#let N = I * WIDE + J
    sums[N] = add_product(sums[N], a_I, b_J);
    //#end
    //#end
  }
  emit_sums(tile.batch, tile.row, tile.col, vec2(4u), &sums);
}
