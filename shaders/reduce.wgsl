// Folds each part of each row into one element of out. A team's members take
// turns through the part's columns. One step loads LANES elements: either COLS
// neighbours in a row, or one column of some neighbouring ROWS. DEPTH steps are
// loaded at once. Steps are folded in blocks, which keeps the error of a sum
// close to that of a tree.

//#if FOLD == argmax || FOLD == argmin
// Keys are integers that are largest for the best value, so that later passes
// are an argmax of integers.
struct Partial {
  key: KEY,
  index: i32,
}

fn partial(x: T, index: i32) -> Partial {
  //#if FLOAT && FOLD == argmax
  return Partial(select(rank_T(x), highest_KEY(), is_nan_T(x)), index);
  //#elif FLOAT
  return Partial(select(~rank_T(x), highest_KEY(), is_nan_T(x)), index);
  //#elif FOLD == argmax
  return Partial(x, index);
  //#else
  return Partial(~x, index);
  //#end
}

fn nothing() -> Partial {
  return Partial(lowest_KEY(), highest_i32());
}

fn combine(a: Partial, b: Partial) -> Partial {
  let wins = (b.key > a.key) | ((b.key == a.key) & (b.index < a.index));
  return Partial(select(a.key, b.key, wins), select(a.index, b.index, wins));
}
//#elif FLOAT && FOLD == max || FLOAT && FOLD == min
// Floats are compared as integer keys, so that nothing rests on how a compiler
// treats NaN and infinities. A minimum is the maximum of the negated values.
alias Partial = signed_T;

fn partial(x: T) -> Partial {
  //#if FOLD == max
  return select(order_T(x), signed_T(~sign_bit_T), is_nan_T(x));
  //#else
  return select(~order_T(x), signed_T(~sign_bit_T), is_nan_T(x));
  //#end
}

fn nothing() -> Partial {
  return ~signed_T(infinity_bits_T);
}

fn combine(a: Partial, b: Partial) -> Partial {
  return max(a, b);
}

fn result(key: Partial) -> T {
  //#if FOLD == max
  let x = from_order_T(key);
  //#else
  let x = from_order_T(~key);
  //#end
  return select(x, nan_T(), key > signed_T(infinity_bits_T));
}
//#else
alias Partial = T;

fn partial(x: T) -> T {
  //#if FLOAT && FUSED
  return settled_T(x); // or the fold could be reassociated with the expression
  //#else
  return x;
  //#end
}

fn nothing() -> T {
  //#if FOLD == sum
  return T(0);
  //#elif FOLD == prod
  return T(1);
  //#elif FOLD == max
  return lowest_T();
  //#else
  return highest_T();
  //#end
}

fn combine(a: T, b: T) -> T {
  //#if FOLD == sum
  return a + b;
  //#elif FOLD == prod
  return a * b;
  //#else
  return FOLD_T(a, b);
  //#end
}

fn result(p: T) -> T {
  return p;
}
//#end

fn element(row: u32, col: u32) -> Partial {
  //#if INDEXED
  return partial(value(WHERE), get_index(WHERE));
  //#else
  return partial(value(WHERE));
  //#end
}

struct Step {
  //#for I in LANES
  lane_I: Partial,
  //#end
}

fn load_step(row: u32, col: u32) -> Step {
  //#if LANES == 1
  return Step(element(row, col));
  //#elif INDEXED
  let x = value4(WHERE);
  let index = get4_index(WHERE);
  return Step(partial(x.x, index.x), partial(x.y, index.y), partial(x.z, index.z), partial(x.w, index.w));
  //#else
  let x = value4(WHERE);
  return Step(partial(x.x), partial(x.y), partial(x.z), partial(x.w));
  //#end
}

fn finish(row: u32, part: u32, p: Partial) {
  //#if INDEXED
  put_out(row, part, p.index);
  //#if !LAST
  put_keys(row, part, p.key);
  //#end
  //#else
  put_out(row, part, result(p));
  //#end
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_of(group_index(group, groups) * u32(THREADS) + local);
  let row = place.row * u32(ROWS);
  let stride = TEAM * u32(COLS);
  let end = place.end & ~(u32(COLS) - 1u);
  //#for I in LANES
  var total_I = nothing();
  //#end
  for (var start = place.first + place.member * u32(COLS); start < end; start += stride * u32(BLOCK)) {
    //#for I in LANES
    var block_I = nothing();
    //#end
    let stop = min(start + stride * u32(BLOCK), end);
    for (var col = start; col < stop; col += stride * u32(DEPTH)) {
      // A step past the end repeats the first, so that no load waits on a branch.
      // Only a sum or a product has to leave it out.
      //#for J in DEPTH
      //#if J == 0
      let step_J = load_step(row, col);
      //#else
      let inside_J = col + u32(J) * stride < stop;
      let step_J = load_step(row, select(col, col + u32(J) * stride, inside_J));
      //#end
      //#end
      //#for J in DEPTH
      //#for I in LANES
      //#if J > 0 && FOLD == sum || J > 0 && FOLD == prod
      block_I = combine(block_I, select(nothing(), step_J.lane_I, inside_J));
      //#else
      block_I = combine(block_I, step_J.lane_I);
      //#end
      //#end
      //#end
    }
    //#for I in LANES
    total_I = combine(total_I, block_I);
    //#end
  }
  //#if RAGGED
  for (var col = end + place.member; col < place.end; col += TEAM) {
    total_0 = combine(total_0, element(row, col));
  }
  //#end
  //#if COLS == 4
  total_0 = combine(combine(total_0, total_1), combine(total_2, total_3));
  //#end
  //#for I in ROWS
  total_I = team_combine(total_I, local);
  //#end
  if place.member == 0u && place.end > 0u {
    //#for I in ROWS
    finish(row + u32(I), place.part, total_I);
    //#end
  }
}
