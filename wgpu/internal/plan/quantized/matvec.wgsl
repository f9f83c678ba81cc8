// The loop and the stores of shaders/matvec.wgsl, for ROWS rows of a and a quantised
// matrix. In each turn a thread takes 16 steps of BANDS bands: WORDS vectors of codes from
// each, which lie next to those of its neighbours. All of a turn's loads of the matrix are
// in flight before its arithmetic.

// With LATE_SCALE, which is for one row and no offset, the scale waits until a group's
// products are summed.
fn factors_of(group: Group, quad: vec4<u32>) -> Block {
  return Block(
    //#for I in 4
    //#if LATE_SCALE
    code_of(quad, u32(I)),
    //#else
    weight_of(group, quad, u32(I)),
    //#end
    //#end
  );
}

fn multiply(tile: Tile, col: u32, lane: u32) -> Quads {
  //#for R in ROWS
  let row_R = place_a(tile.batch, tile.row + u32(R), 0u);
  //#end
  //#for J in BANDS
  let band_J = lines_b(tile.batch, col + 4u * u32(J));
  //#end
  var sums = Quads();
  for (var first = tile.first + lane * 16u; first < tile.end; first += 16u * u32(LANES)) {
    let k = steps_b(first);
    //#for J in BANDS
    let header_J = header_at(band_J, k);
    //#for W in WORDS
    let word_J_W = words_at(band_J, code_word_index(k) + u32(W));
    //#end
    //#end
    //#for Q in 4
    //#for R in ROWS
    let x_R_Q = run_a(row_R, steps_a(first + 4u * u32(Q)), 4u);
    //#end
    //#end
    //#if LATE_SCALE
    var dots = Quads();
    //#end
    //#for J in BANDS
    let group_J = group_of(header_J, k);
    //#for Q in 4
    //#let W = Q * WORDS / 4
    let factors_J_Q = factors_of(group_J, quad_of(group_J, word_J_W, u32(Q)));
    //#for R in ROWS
    //#let N = R * BANDS + J
    //#if LATE_SCALE
    dots.quad_N = add_combination(dots.quad_N, x_R_Q, factors_J_Q);
    //#else
    sums.quad_N = add_combination(sums.quad_N, x_R_Q, factors_J_Q);
    //#end
    //#end
    //#end
    //#if LATE_SCALE
    sums.quad_J += group_J.scale * dots.quad_J;
    //#end
    //#end
  }
  return sums;
}

fn emit(tile: Tile, col: u32, sums: Quads) {
  //#let QUADS = ROWS * BANDS
  var rest = sums;
  for (var n = 0u; n < u32(QUADS); n++) {
    emit4_d(tile.batch, tile.row + n / u32(BANDS), col + n % u32(BANDS) * 4u, rest.quad_0);
    //#for J in QUADS - 1
    //#let NEXT = J + 1
    rest.quad_J = rest.quad_NEXT;
    //#end
  }
}
