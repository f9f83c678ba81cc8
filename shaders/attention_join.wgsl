// Joins the parts of an attention whose keys were cut into slices. Each thread
// takes four columns of one query, and loads eight slices at a time.

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let tile = tile_of(thread_index(thread, u32(THREADS)));
  if (tile.batch >= params.batches) {
    return;
  }
  var whole = Attended(vec4(0.0), lowest_peak(), 0.0);
  for (var first = 0u; first < tile.end; first += 8u) {
    var peak = whole.peak;
    //#for I in 8
    let entry_I = min(first + u32(I), tile.end - 1u) * params.batches + tile.batch;
    let part_I = Attended(get4_partial(entry_I, tile.row, tile.col), get_stats(entry_I, tile.row, 0u), get_stats(entry_I, tile.row, 1u));
    peak = max(peak, part_I.peak);
    //#end
    let fade = weight_of(whole.peak, peak);
    whole = Attended(whole.sums * fade, peak, whole.total * fade);
    //#for I in 8
    let weight_I = weight_of(part_I.peak, peak);
    whole.sums += select(vec4(0.0), part_I.sums * weight_I, first + u32(I) < tile.end);
    whole.total += select(0.0, part_I.total * weight_I, first + u32(I) < tile.end);
    //#end
  }
  emit4_d(tile.batch, tile.row, tile.col, attended_mean(whole));
}
