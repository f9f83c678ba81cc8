// A team takes a row: it sums the exponentials in one pass, and writes in another.
// Exponents are measured from a pivot, which moves up to any element that is
// well above it. Each move shrinks the sum so far, rounding errors and all.

const headroom = 2.0;

fn higher(a: signed_T, b: signed_T) -> signed_T {
  return max(a, b);
}

fn peak_of(x: Pack) -> T {
  //#if LANES == 4
  return max(max(x.x, x.y), max(x.z, x.w));
  //#else
  return x;
  //#end
}

// The largest magnitude, as an integer: max may drop a NaN, and this does not.
fn extent_of(x: Pack) -> signed_T {
  //#if LANES == 4
  let m = bitcast<vec4<signed_T>>(x) & vec4(signed_T(~sign_bit_T));
  return max(max(m.x, m.y), max(m.z, m.w));
  //#else
  return signed_T(magnitude_T(x));
  //#end
}

// eˣ for x up to the headroom. The built-in is least accurate where the result
// counts least.
fn weight(x: Pack) -> Pack {
  //#if T == f32
  return exp2(max(x * 1.4426950408889634, Pack(-200.0)));
  //#elif LANES == 4
  return Pack(exp_T(x.x), exp_T(x.y), exp_T(x.z), exp_T(x.w));
  //#else
  return exp_T(x);
  //#end
}

// Keeps a compiler from adding the logarithm of the sum to the pivot first,
// where a large pivot would swallow it.
fn settled(x: Pack) -> Pack {
  //#if LANES == 4
  return Pack(settled_T(x.x), settled_T(x.y), settled_T(x.z), settled_T(x.w));
  //#else
  return settled_T(x);
  //#end
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_of(group_index(group, groups) * u32(THREADS) + local);
  let first = place.member * u32(LANES);
  let stride = TEAM * u32(LANES);

  var pivot = from_order_T(order_T(lowest_T()) + signed_T(1));
  var extent = signed_T(0);
  var total = Pack(0.0);
  for (var start = first; start < place.end; start += stride * u32(BLOCK)) {
    var block = Pack(0.0);
    let stop = min(start + stride * u32(BLOCK), place.end);
    for (var col = start; col < stop; col += stride) {
      let x = pack_x(place.row, col);
      let peak = peak_of(x);
      extent = max(extent, extent_of(x));
      if peak > pivot + headroom {
        let shrink = weight(Pack(pivot - peak));
        total *= shrink;
        block *= shrink;
        pivot = peak;
      }
      block += weight(x - pivot);
    }
    total += block;
  }
  let has_nan = extent > signed_T(infinity_bits_T);
  let top = from_order_T(team_higher(order_T(select(pivot, infinity_T(), has_nan)), local));
  let sum = team_add(sum_of(total * weight(Pack(pivot - top))), local);
  let defined = is_finite_T(top) & !is_zero_T(sum);

  //#if LOG
  let shift = select(nan_T(), log_T(sum), defined);
  //#else
  let scale = select(nan_T(), 1.0 / sum, defined);
  //#end
  for (var col = first; col < place.end; col += stride) {
    let below = pack_x(place.row, col) - top;
    //#if LOG
    put_pack(place.row, col, settled(below) - shift);
    //#else
    put_pack(place.row, col, weight(below) * scale);
    //#end
  }
}
