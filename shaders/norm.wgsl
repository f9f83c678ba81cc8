// A team takes a row: it finds the mean, then the variance about it, and writes.
// The deviations' own mean is what the first mean lost to rounding.

struct Moments {
  first: T,
  second: T,
}

// This member's share of the sums of the deviations from centre, and of their squares.
fn moments(place: Place, centre: T) -> Moments {
  let stride = params.team * u32(LANES);
  var first = Pack(0.0);
  var second = Pack(0.0);
  for (var start = place.member * u32(LANES); start < place.end; start += stride * u32(BLOCK)) {
    var block_first = Pack(0.0);
    var block_second = Pack(0.0);
    let stop = min(start + stride * u32(BLOCK), place.end);
    for (var col = start; col < stop; col += stride) {
      let d = pack_x(place.row, col) - centre;
      block_first += d;
      block_second += d * d;
    }
    first += block_first;
    second += block_second;
  }
  return Moments(sum_of(first), sum_of(second));
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_ORDER(group_index(group, groups) * u32(THREADS) + local);
  let n = T(params.cols);
  //#if CENTER
  let mean = team_add(moments(place, T(0)).first, local) / n;
  let about = moments(place, mean);
  let residue = team_add(about.first, local) / n;
  let variance = relu_T(team_add(about.second, local) / n - residue * residue);
  //#else
  let variance = team_add(moments(place, T(0)).second, local) / n;
  //#end
  let scale = rsqrt_T(variance + EPSILON);

  for (var col = place.member * u32(LANES); col < place.end; col += params.team * u32(LANES)) {
    //#if CENTER
    var y = (pack_x(place.row, col) - mean) * scale - residue * scale;
    //#else
    var y = pack_x(place.row, col) * scale;
    //#end
    //#if WEIGHT
    y *= pack_weight(place.row, col);
    //#end
    //#if BIAS
    y += pack_bias(place.row, col);
    //#end
    put_pack(place.row, col, y);
  }
}
