// A team takes a row: it finds the peak, sums the exponentials, and writes.

fn higher(a: signed_T, b: signed_T) -> signed_T {
  return max(a, b);
}

// The peak is found among integers, where a NaN cannot be lost.
fn height(x: T) -> signed_T {
  return select(order_T(x), order_T(infinity_T()), is_nan_T(x));
}

// eˣ for x ≤ 0. The built-in is least accurate where the result counts least.
fn weight(x: Pack) -> Pack {
  //#if T == f32
  return select(Pack(0.0), exp2(x * 1.4426950408889634), x > Pack(-87.3));
  //#elif LANES == 4
  return Pack(exp_T(x.x), exp_T(x.y), exp_T(x.z), exp_T(x.w));
  //#else
  return exp_T(x);
  //#end
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_ORDER(group_index(group, groups) * u32(THREADS) + local);
  let first = place.member * u32(LANES);
  let stride = params.team * u32(LANES);

  var top = order_T(lowest_T());
  for (var col = first; col < place.end; col += stride) {
    let x = pack_x(place.row, col);
    //#if LANES == 4
    top = max(top, max(max(height(x.x), height(x.y)), max(height(x.z), height(x.w))));
    //#else
    top = max(top, height(x));
    //#end
  }
  let peak = from_order_T(team_higher(top, local));

  var total = Pack(0.0);
  for (var start = first; start < place.end; start += stride * u32(BLOCK)) {
    var block = Pack(0.0);
    let stop = min(start + stride * u32(BLOCK), place.end);
    for (var col = start; col < stop; col += stride) {
      block += weight(pack_x(place.row, col) - peak);
    }
    total += block;
  }
  let sum = team_add(sum_of(total), local);

  //#if LOG
  let shift = select(nan_T(), log_T(sum), is_finite_T(peak));
  //#else
  let scale = select(nan_T(), 1.0 / sum, is_finite_T(peak));
  //#end
  for (var col = first; col < place.end; col += stride) {
    let below = pack_x(place.row, col) - peak;
    //#if LOG
    put_pack(place.row, col, below - shift);
    //#else
    put_pack(place.row, col, weight(below) * scale);
    //#end
  }
}
