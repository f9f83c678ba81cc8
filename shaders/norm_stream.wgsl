// A team takes a row, and loops over it to find its centre, again for its
// moments, and again to write.

const sample_size = 16u;

// This member's share of the sums of the deviations from centre, and of their squares.
fn moments(place: Place, centre: T) -> Moments {
  let stride = TEAM * u32(LANES);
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

fn row_normalizer(place: Place, local: u32) -> Normalizer {
  let n = T(params.cols);
  //#if CENTER
  //#if ALONE
  // A thread that needs no barriers can gamble on a sample, and mostly saves a
  // pass. It tries again if the residue would cancel much of the variance.
  var sample = place;
  sample.end = min(place.end, sample_size);
  var centre = moments(sample, T(0)).first / T(max(sample.end, 1u));
  var about = moments(place, centre);
  if 2.0 * about.first * about.first > n * about.second {
    centre += about.first / n;
    about = moments(place, centre);
  }
  //#else
  let centre = team_add(moments(place, T(0)).first, local) / n;
  let about = moments(place, centre);
  //#end
  //#else
  let centre = T(0);
  let about = moments(place, centre);
  //#end
  return normalizer(centre, team_moments(about, local));
}

// If rows share their weights, a team may take several ROWS, and load each once.
@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  var place = place_of(group_index(group, groups) * u32(THREADS) + local);
  let row = place.row * u32(ROWS);
  var found: array<Normalizer, ROWS>;
  for (var i = 0u; i < u32(ROWS); i++) {
    place.row = row + i;
    found[i] = row_normalizer(place, local);
  }

  for (var col = place.member * u32(LANES); col < place.end; col += TEAM * u32(LANES)) {
    //#if WEIGHT
    let weight = pack_weight(row, col);
    //#end
    //#if BIAS
    let bias = pack_bias(row, col);
    //#end
    //#for I in ROWS
    var y_I = normalized(pack_x(row + u32(I), col), found[I]);
    //#if WEIGHT
    y_I *= weight;
    //#end
    //#if BIAS
    y_I += bias;
    //#end
    put_pack(row + u32(I), col, y_I);
    //#end
  }
}
