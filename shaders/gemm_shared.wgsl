// The product for GPUs. A workgroup of DOWN×ACROSS threads stages 16 steps of
// its rows and columns in workgroup memory, and each thread sums HIGH×WIDE
// blocks from there. A thread's blocks are interleaved with its neighbours', so
// that they read distinct banks and write adjacent vectors.
//
// Each thread also fetches at most one block of one factor, a stage ahead, so
// that the wait for memory overlaps the arithmetic.

//#let A_QUADS = DOWN * HIGH
//#let B_QUADS = ACROSS * WIDE
//#let A_BLOCKS = A_QUADS * 4
//#let ALL_BLOCKS = A_QUADS + B_QUADS * 4
//#let PITCH = A_QUADS + B_QUADS
//#let STAGED = PITCH * 16 + 8
var<workgroup> staged: array<vec4<T>, STAGED>;

// Returns where the first row of a block is staged: A's quads of lines come
// first, then B's. The skew spreads blocks that lie along a line over the banks.
fn slot_of(quad: u32, depth: u32) -> u32 {
  return depth * (4u * u32(PITCH) + 2u) + quad;
}

fn fetch(thread: u32, a: Places_a, b: Places_b, k: u32, end: u32) -> Block {
  if (thread < u32(A_BLOCKS)) {
    return block_within_a(a, k, end);
  }
  return block_within_b(b, k, select(0u, end, thread < u32(ALL_BLOCKS)));
}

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
  let of_a = share_a(thread, u32(A_QUADS), 4u);
  let of_b = share_b(thread - u32(A_BLOCKS), u32(B_QUADS), 4u);
  let mine = select(of_b + vec2(u32(A_QUADS), 0u), of_a, thread < u32(A_BLOCKS));
  let rows = lines_a(tile.batch, tile.row + of_a.x * 4u);
  let cols = lines_b(tile.batch, tile.col + of_b.x * 4u);
  let y = thread / u32(ACROSS);
  let x = thread % u32(ACROSS);

  var sums = Sums();
  var next = fetch(thread, rows, cols, tile.first + mine.y * 4u, tile.end);
  for (var k = tile.first; k < tile.end; k += 16u) {
    if (thread < u32(ALL_BLOCKS)) {
      //#for K in 4
      staged[slot_of(mine.x, mine.y) + u32(K) * u32(PITCH)] = next[K];
      //#end
    }
    workgroupBarrier();
    next = fetch(thread, rows, cols, k + 16u + mine.y * 4u, tile.end);
    for (var depth = 0u; depth < 4u; depth++) {
      //#for K in 4
      //#for J in WIDE
      //#let AT = J * ACROSS + A_QUADS
      let b_K_J = staged[slot_of(x + u32(AT), depth) + u32(K) * u32(PITCH)];
      //#end
      //#for I in HIGH
      //#let AT = I * DOWN
      let a_K_I = staged[slot_of(y + u32(AT), depth) + u32(K) * u32(PITCH)];
      //#for J in WIDE
      //#let N = I * WIDE + J
      sums[N] = add_outer(sums[N], a_K_I, b_K_J);
      //#end
      //#end
      //#end
    }
    workgroupBarrier();
  }
  emit_sums(tile.batch, tile.row + y * 4u, tile.col + x * 4u, vec2(u32(DOWN), u32(ACROSS)) * 4u, sums);
}
