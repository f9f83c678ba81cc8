// The register product, for threads that stand side by side in a workgroup and
// so need the same rows of a. The first four lanes of each subgroup load one row
// of a block each and pass it round, which saves three loads in four. Every
// subgroup has those lanes, so any width will do.

fn gathered(run: vec4<T>) -> Block {
  return Block(
    //#for I in 4
    subgroupBroadcast(run, u32(I)),
    //#end
  );
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) thread: u32,
  @builtin(subgroup_invocation_id) lane: u32,
) {
  let tile = tile_of(group_index(group, groups));
  if (tile.batch >= params.batches) {
    return;
  }
  let col = tile.col + thread * 4u * u32(WIDE);
  //#for I in HIGH
  let row_I = place_a(tile.batch, tile.row + 4u * u32(I) + lane % 4u, 0u);
  //#end
  //#for J in WIDE
  let cols_J = lines_b(tile.batch, col + 4u * u32(J));
  //#end

  var sums: Sums;
  for (var k = tile.first; k < tile.end; k += 4u) {
    let along_a = steps_a(k);
    let along_b = steps_b(k);
    //#for J in WIDE
    let b_J = block_b(cols_J, along_b, tile.end - k);
    //#end
    //#for I in HIGH
    let run_I = run_a(row_I, along_a, tile.end - k);
    //#end
    //#for I in HIGH
    let a_I = gathered(run_I);
    //#for J in WIDE
    //#let N = I * WIDE + J
    sums[N] = add_product(sums[N], a_I, b_J);
    //#end
    //#end
  }
  emit_sums(tile.batch, tile.row, col, vec2(4u), &sums);
}
