// Adds up the slices of a product whose depth was cut, and applies its
// epilogue. Each thread takes four columns.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let tile = tile_of(thread_index(thread, u32(THREADS)));
  if (tile.batch >= params.batches) {
    return;
  }
  var sums = vec4<T>();
  for (var k = tile.first; k < tile.end; k++) {
    //#for I, C in x y z w
    sums.C += get_partial(k, tile.batch, tile.row, tile.col + u32(I));
    //#end
  }
  emit4_d(tile.batch, tile.row, tile.col, sums);
}
