// Stage S of a pass: a Stockham step within each column, from transforms of BEFORE points to
// ones RADIX times as long. A column has SPAN butterflies, and a thread takes HELD of the
// workgroup's.

// The column and the butterfly of a slot. Neighbouring slots go ACROSS the columns if that
// is the way in which the source or the sink is contiguous.
fn locate_S(slot: u32) -> vec2<u32> {
  //#if ACROSS
  return vec2(slot % u32(COLUMNS), slot / u32(COLUMNS));
  //#else
  return vec2(slot / u32(SPAN), slot % u32(SPAN));
  //#end
}

// Multiplies v[q] by root q·k of n. Only the powers of two are worked out directly.
fn twiddle_S(v: ptr<function, array<Complex, RADIX>>, k: u32, n: u32, unit: T) {
  //#for Q, HIGH in HIGHBITS
  //#let LOW = Q - HIGH
  //#if Q > 0
  //#if LOW == 0
  let w_Q = root(u32(Q) * k, n, unit);
  //#else
  let w_Q = product(w_HIGH, w_LOW);
  //#end
  (*v)[Q] = product((*v)[Q], w_Q);
  //#end
  //#end
}

fn stage_S(first_column: u32, local: u32) {
  //#for B in HELD
  var v_B: array<Complex, RADIX>;
  let slot_B = local + u32(B) * u32(THREADS);
  let place_B = locate_S(slot_B);
  let column_B = column_of(first_column + place_B.x);
  let is_used_B = (u32(COLUMNS) * u32(SPAN) > slot_B) && (params.end > first_column + place_B.x);
  if is_used_B {
    //#for Q in RADIX
    //#let OFFSET = Q * SPAN
    //#if S == 0
    v_B[Q] = load(column_B, place_B.y + u32(OFFSET));
    //#else
    v_B[Q] = tile[tile_index(place_B.x, place_B.y + u32(OFFSET))];
    //#end
    //#end
  }
  //#end
  //#if S > 0 && !LAST
  workgroupBarrier();
  //#end
  //#for B in HELD
  if is_used_B {
    let phase = place_B.y % u32(BEFORE);
    //#if S > 0
    twiddle_S(&v_B, phase, u32(BEFORE) * u32(RADIX), UNIT);
    //#elif JOINS
    twiddle_S(&v_B, column_B.phase * u32(SPAN), DONE * u32(LENGTH), UNIT);
    //#end
    butterfly_RADIX(&v_B);
    //#if S == 0 && JOINS && !LAST
    // This part of the twiddle factors is common to all the points, so it can come afterwards.
    let factor = root(column_B.phase * place_B.y, DONE * u32(LENGTH), UNIT);
    //#for Q in RADIX
    v_B[Q] = product(v_B[Q], factor);
    //#end
    //#end
    let start = (place_B.y - phase) * u32(RADIX) + phase;
    //#for Q in RADIX
    //#let OFFSET = Q * BEFORE
    //#if LAST
    store(column_B, start + u32(OFFSET), v_B[Q]);
    //#else
    tile[tile_index(place_B.x, start + u32(OFFSET))] = v_B[Q];
    //#end
    //#end
  }
  //#end
  //#if !LAST
  workgroupBarrier();
  //#end
}
