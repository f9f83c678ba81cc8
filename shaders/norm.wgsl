// A team takes a row: it finds a centre near the mean, then the moments of the
// deviations from it, and writes. The deviations' own mean, the residue, makes
// up the difference, so a large mean costs no accuracy.

const sample_size = 16u;

struct Moments {
  first: T,
  second: T,
}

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

// A row is normalised as (x - centre) * scale - shift.
struct Statistics {
  centre: T,
  scale: T,
  shift: T,
}

fn statistics(place: Place, local: u32) -> Statistics {
  let n = T(params.cols);
  //#if CENTER
  //#if TEAMS == alone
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
  let residue = team_add(about.first, local) / n;
  let variance = relu_T(team_add(about.second, local) / n - residue * residue);
  //#else
  let centre = T(0);
  let residue = T(0);
  let variance = team_add(moments(place, T(0)).second, local) / n;
  //#end
  let scale = rsqrt_T(variance + EPSILON);
  return Statistics(centre, scale, residue * scale);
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
  var found: array<Statistics, ROWS>;
  for (var i = 0u; i < u32(ROWS); i++) {
    place.row = row + i;
    found[i] = statistics(place, local);
  }

  for (var col = place.member * u32(LANES); col < place.end; col += TEAM * u32(LANES)) {
    //#if WEIGHT
    let weight = pack_weight(row, col);
    //#end
    //#if BIAS
    let bias = pack_bias(row, col);
    //#end
    //#for I in ROWS
    var y_I = pack_x(row + u32(I), col);
    //#if CENTER
    y_I = (y_I - found[I].centre) * found[I].scale - found[I].shift;
    //#else
    y_I *= found[I].scale;
    //#end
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
