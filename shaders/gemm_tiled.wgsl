// The textbook tiled product. A workgroup of 16×16 threads computes 64×64
// outputs, 4×4 each, from 64×STEP tiles of both factors in workgroup memory.

var<workgroup> tile_a: array<array<T, 64>, STEP>;
var<workgroup> tile_b: array<array<T, 64>, STEP>;

//#for X in a b
// Returns step k of a line, or zero from depth end on.
fn element_X(batch: u32, which: u32, k: u32, end: u32) -> T {
  return select(T(), fetch_X(place_X(batch, which, k)), k < end);
}

fn staged_X(k: u32, first: u32) -> vec4<T> {
  return vec4(tile_X[k][first], tile_X[k][first + 1u], tile_X[k][first + 2u], tile_X[k][first + 3u]);
}
//#end

@compute @workgroup_size(16, 16)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_id) thread: vec3<u32>,
) {
  let tile = tile_of(group_index(group, groups));
  if (tile.batch >= params.batches) {
    return;
  }
  var sums = Block();
  for (var k = tile.first; k < tile.end; k += u32(STEP)) {
    for (var i = 0u; i < 64u; i += 16u) {
      if (STEP == 16 || thread.x < u32(STEP)) {
        tile_a[thread.x][thread.y + i] = element_a(tile.batch, tile.row + thread.y + i, k + thread.x, tile.end);
      }
      if (STEP == 16 || thread.y < u32(STEP)) {
        tile_b[thread.y][thread.x + i] = element_b(tile.batch, tile.col + thread.x + i, k + thread.y, tile.end);
      }
    }
    workgroupBarrier();
    for (var j = 0u; j < u32(STEP); j++) {
      sums = add_outer(sums, staged_a(j, thread.y * 4u), staged_b(j, thread.x * 4u));
    }
    workgroupBarrier();
  }
  emit_block_d(tile.batch, tile.row + thread.y * 4u, tile.col + thread.x * 4u, sums);
}
