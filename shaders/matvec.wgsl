// Multiplies a vector, a row of a, by each of the matrices in PARTS. Their
// lines are numbered on from one to the next, each from a whole tile. For an
// ENCODED matrix, another template defines multiply and emit.
//
// ACROSS threads take WIDE quads of lines each, and LANES such teams share the
// depth, four steps at a time. With one lane there is nothing to add up, and a
// tile is a thread's; with more it is a workgroup's.

struct Quads {
  //#for J in WIDE
  quad_J: vec4<T>,
  //#end
}

//#if !ENCODED
//#for B in PARTS
fn multiply_B(tile: Tile, col: u32, lane: u32) -> Quads {
  let row = place_a(tile.batch, tile.row, 0u);
  //#for J in WIDE
  let cols_J = lines_B(tile.batch, col + 4u * u32(J));
  //#end
  var sums = Quads();
  for (var k = tile.first + lane * 4u; k < tile.end; k += 4u * u32(LANES) * u32(UNROLL)) {
    // All of a turn's loads are in flight before its arithmetic. Those that would
    // be past the end repeat the first, and their products are dropped.
    //#for U in UNROLL
    //#let AHEAD = U * 4 * LANES
    let within_U = k + u32(AHEAD) < tile.end;
    let k_U = select(k, k + u32(AHEAD), within_U);
    let x_U = run_a(row, steps_a(k_U), tile.end - k_U);
    let along_U = steps_B(k_U);
    //#for J in WIDE
    //#if UNROLL > 1
    let block_U_J = block_B(cols_J, along_U, tile.end - k_U);
    //#else
    sums.quad_J = add_combination(sums.quad_J, x_U, block_B(cols_J, along_U, tile.end - k_U));
    //#end
    //#end
    //#end
    //#if UNROLL > 1
    //#for U in UNROLL
    //#for J in WIDE
    sums.quad_J = select(sums.quad_J, add_combination(sums.quad_J, x_U, block_U_J), within_U);
    //#end
    //#end
    //#end
  }
  return sums;
}
//#end

fn multiply(tile: Tile, col: u32, lane: u32) -> Quads {
  //#for P, B in PARTS
  //#if P > 0
  if (col >= params.B_start && col < params.B_end) {
    return multiply_B(tile, col - params.B_start, lane);
  }
  //#end
  //#end
  return multiply_b(tile, col, lane);
}

fn emit(tile: Tile, first: u32, sums: Quads) {
  var rest = sums;
  for (var col = first; col < first + 4u * u32(WIDE); col += 4u) {
    emit4_d(tile.batch, tile.row, col, rest.quad_0);
    //#for P, B in PARTS
    //#if P > 0
    if (col >= params.B_start) {
      emit4_d_P(tile.batch, tile.row, col - params.B_start, rest.quad_0);
    }
    //#end
    //#end
    //#for J in WIDE - 1
    //#let NEXT = J + 1
    rest.quad_J = rest.quad_NEXT;
    //#end
  }
}
//#end

//#if LANES == 1
@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let tile = tile_of(thread_index(thread, u32(THREADS)));
  if (tile.batch < params.batches) {
    emit(tile, tile.col, multiply(tile, tile.col, 0u));
  }
}
//#else
var<workgroup> partial: array<Quads, THREADS>;

fn add_quads(a: Quads, b: Quads) -> Quads {
  return Quads(
    //#for J in WIDE
    a.quad_J + b.quad_J,
    //#end
  );
}

//#if SUBGROUPS
//#let WORDS = THREADS / 32
var<workgroup> leaders: array<atomic<u32>, WORDS>;

// Returns, to lane 0, the total of a workgroup whose threads are all lanes.
// WGSL does not say which threads form a subgroup, so the first of each marks
// itself in a bit set, which also fixes the order of the additions.
fn add_lanes(sums: Quads, lane: u32, slot: u32) -> Quads {
  if (lane < u32(WORDS)) {
    atomicStore(&leaders[lane], 0u);
  }
  workgroupBarrier();
  let subtotal = Quads(
    //#for J in WIDE
    subgroupAdd(sums.quad_J),
    //#end
  );
  if (subgroupMin(lane) == lane) {
    partial[lane] = subtotal;
    atomicOr(&leaders[lane / 32u], 1u << (lane % 32u));
  }
  workgroupBarrier();
  var total = Quads();
  for (var word = 0u; lane == 0u && word < u32(WORDS); word++) {
    for (var bits = atomicLoad(&leaders[word]); bits != 0u; bits &= bits - 1u) {
      total = add_quads(total, partial[word * 32u + firstTrailingBit(bits)]);
    }
  }
  return total;
}
//#else
// Returns, to lane 0, the total of the lanes, whose slots are adjacent.
fn add_lanes(sums: Quads, lane: u32, slot: u32) -> Quads {
  var total = sums;
  for (var width = u32(LANES) / 2u; width > 0u; width /= 2u) {
    if (lane >= width && lane < 2u * width) {
      partial[slot] = total;
    }
    workgroupBarrier();
    if (lane < width) {
      total = add_quads(total, partial[slot + width]);
    }
  }
  return total;
}
//#end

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
  let mine = share_b(thread, u32(ACROSS), u32(LANES));
  let col = tile.col + mine.x * 4u * u32(WIDE);
  let total = add_lanes(multiply(tile, col, mine.y), mine.y, mine.x * u32(LANES) + mine.y);
  if (mine.y == 0u) {
    emit(tile, col, total);
  }
}
//#end
