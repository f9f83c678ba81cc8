// The plainest product: each thread sums one output, straight from memory.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let tile = tile_of(thread_index(thread, u32(THREADS)));
  if (tile.batch >= params.batches) {
    return;
  }
  var sum = T();
  for (var k = tile.first; k < tile.end; k++) {
    sum += fetch_a(place_a(tile.batch, tile.row, k)) * fetch_b(place_b(tile.batch, tile.col, k));
  }
  emit_d(tile.batch, tile.row, tile.col, sum);
}
