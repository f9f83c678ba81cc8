// The passes in which a team loops over a row to find its centre, and then its moments.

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
