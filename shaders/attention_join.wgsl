// Joins the parts of an attention whose keys were cut into slices. Each thread
// takes four columns of one query.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let tile = tile_of(thread_index(thread, u32(THREADS)));
  if (tile.batch >= params.batches) {
    return;
  }
  var whole = attended_none();
  for (var k = tile.first; k < tile.end; k++) {
    let entry = k * params.batches + tile.batch;
    let stats = vec2(get_stats(entry, tile.row, 0u), get_stats(entry, tile.row, 1u));
    whole = attended_join(whole, Attended(get4_partial(entry, tile.row, tile.col), stats.x, stats.y));
  }
  emit4_d(tile.batch, tile.row, tile.col, attended_mean(whole));
}
