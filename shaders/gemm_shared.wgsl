// The product for GPUs. A workgroup takes its rows and columns through workgroup
// memory STAGE steps at a time, and multiplies them there, as staged_product.wgsl
// describes. The loads of each stage are in flight during the arithmetic of the
// one before.

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) thread: u32,
) {
  let tile = tile_of(group_index(group, groups));
  if (tile.batch >= params.batches) {
    return;
  }
  let of_a = share_of_a(thread, tile.batch, tile.row);
  let of_b = share_of_b(thread, tile.batch, tile.col);
  let seat = seat_of(thread);

  copy_stage_a(of_a, tile.first, tile.end);
  copy_stage_b(of_b, tile.first, tile.end);
  var sums: Sums;
  var side = 0u;
  for (var k = tile.first; k < tile.end; k += u32(STAGE)) {
    let next = k + u32(STAGE);
    var next_a = Fetched_a();
    var next_b = Fetched_b();
    if (next < tile.end) {
      fetch_stage_a(&next_a, of_a, next);
      fetch_stage_b(&next_b, of_b, next);
    }
    workgroupBarrier();
    multiply_tiles(&sums, seat, side);
    //#if BUFFERS == 2
    side = 1u - side;
    //#else
    workgroupBarrier();
    //#end
    store_stage_a(&next_a, of_a, next, tile.end, side);
    store_stage_b(&next_b, of_b, next, tile.end, side);
  }
  emit_sums(tile.batch, tile.row + seat.x * 4u, tile.col + seat.y * 4u, vec2(u32(DOWN), u32(ACROSS)) * 4u, &sums);
}
