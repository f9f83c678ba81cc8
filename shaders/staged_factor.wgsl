// Copies a stage of the factor X into the SIDE tile of staged_product.wgsl. Each
// thread takes STEPS steps of one quad of lines.
//
// The copy has two halves, so that a stage can be fetched while the one before is
// multiplied. The first only starts the loads. All that would wait for them, such
// as widening, zeroing and transposing, is left to the second.
//
// A vector along the depth is four steps. With HALVES a thread wants only two of
// them, and its neighbour loads the same vector for the other two.

// A thread's part of every stage.
struct Share_X {
  lines: Places_X,
  quad: u32,
  layer: u32,
  //#if TAPS > 0
  // Where the depth runs through the same TAPS taps of a filter again and again,
  // a bit for each says whether it falls inside the image.
  inside: vec4<u32>,
  //#end
}

fn are_inside_X(lines: Places_X, along: Place_X) -> vec4<bool> {
  return vec4(
    //#for C in x y z w
    inside_X(lines.C + along),
    //#end
  );
}

fn share_of_X(thread: u32, batch: u32, first_line: u32) -> Share_X {
  let mine = share_X(thread, u32(QUADS), u32(LAYERS));
  let lines = lines_X(batch, first_line + mine.x * 4u);
  //#if TAPS > 0
  var inside = vec4(0u);
  for (var tap = 0u; tap < u32(TAPS); tap++) {
    inside |= select(vec4(0u), vec4(1u << tap), are_inside_X(lines, step_X(tap)));
  }
  return Share_X(lines, mine.x, mine.y, inside);
  //#else
  return Share_X(lines, mine.x, mine.y);
  //#end
}

// Four values on their way from memory.
struct Piece_X {
  //#if VECTOR
  cell: Cell_X,
  //#else
  cells: vec4<Cell_X>,
  positions: vec4<u32>,
  //#end
  //#if TAPS > 0
  tap: u32,
  //#elif PADDED
  inside: vec4<bool>,
  //#end
}

// Starts to load four steps of the first line if memory runs that way in vectors,
// and else one step of all four lines.
fn piece_X(lines: Places_X, k: u32) -> Piece_X {
  let along = step_X(k);
  var piece: Piece_X;
  //#if VECTOR
  piece.cell = cell_X(position_X(lines.x + along));
  //#if PADDED
  piece.inside = vec4(inside_X(lines.x + along));
  //#end
  //#else
  let at = vec4(position_X(lines.x), position_X(lines.y), position_X(lines.z), position_X(lines.w)) + position_X(along);
  piece.cells = vec4(cell_X(at.x), cell_X(at.y), cell_X(at.z), cell_X(at.w));
  piece.positions = at;
  //#if TAPS > 0
  piece.tap = k % u32(TAPS);
  //#elif PADDED
  piece.inside = are_inside_X(lines, along);
  //#end
  //#end
  return piece;
}

fn values_X(piece: Piece_X, share: Share_X) -> vec4<T> {
  //#if VECTOR
  let values = unpack4_X(piece.cell);
  //#else
  let values = vec4(
    //#for C in x y z w
    unpack_X(piece.cells.C, piece.positions.C),
    //#end
  );
  //#end
  //#if TAPS > 0
  return select(vec4<T>(), values, (share.inside & vec4(1u << piece.tap)) != vec4(0u));
  //#elif PADDED
  return select(vec4<T>(), values, piece.inside);
  //#else
  return values;
  //#end
}

struct Fetched_X {
  //#for N in PIECES
  piece_N: Piece_X,
  //#end
}

// Starts to load the stage at depth first. Callers put this under a uniform
// branch, which stops compilers from moving the loads down to their use. They
// store the stage in the same turn of their loop: a value that is carried round a
// loop gets copied between registers, and a copy waits for the load.
fn fetch_stage_X(fetched: ptr<function, Fetched_X>, share: Share_X, first: u32) {
  //#if HALVES
  let k = first + share.layer / 2u * 4u;
  //#else
  let k = first + share.layer * u32(STEPS);
  //#end
  //#if VECTOR && DEEP
  var lines = share.lines;
  //#for I, C in x y z w
  lines.x = share.lines.C;
  //#for J in PIECES / 4
  //#let N = J * 4 + I
  (*fetched).piece_N = piece_X(lines, k + 4u * u32(J));
  //#end
  //#end
  //#else
  //#for N in STEPS
  (*fetched).piece_N = piece_X(share.lines, k + u32(N));
  //#end
  //#end
}

// Waits for a stage and stores it, with zeros from depth end on. With FINITE it
// also stores zeros for NaNs and infinities, and reports whether it met any.
fn store_stage_X(fetched: ptr<function, Fetched_X>, share: Share_X, first: u32, end: u32, side: u32) -> bool {
  var replaced = vec4(false);
  //#for N in PIECES
  var values_N = values_X((*fetched).piece_N, share);
  //#if HALVES
  values_N = select(values_N, values_N.zwzw, share.layer % 2u == 1u);
  //#end
  //#end
  //#for N in STEPS
  //#if VECTOR && DEEP
  //#let I = N % 4
  var step_N = vec4(
    //#for LINE in 4
    //#let M = N - I + LINE
    values_M[I],
    //#end
  );
  //#else
  var step_N = values_N;
  //#end
  //#if TAIL
  step_N = select(vec4<T>(), step_N, first + share.layer * u32(STEPS) + u32(N) < end);
  //#end
  //#if FINITE
  replaced |= !are_finite(step_N);
  step_N = select(vec4<T>(), step_N, are_finite(step_N));
  //#end
  tile_SIDE[side][share.layer].steps[N][share.quad] = step_N;
  //#end
  return replaced.x | replaced.y | replaced.z | replaced.w;
}

// Copies a stage at once, where there is nothing to do meanwhile.
fn copy_stage_X(share: Share_X, first: u32, end: u32) {
  var fetched: Fetched_X;
  fetch_stage_X(&fetched, share, first);
  store_stage_X(&fetched, share, first, end, 0u);
}
