// What the norm kernels share. They find a centre near the mean, and then the
// moments of the deviations from it. The deviations' own mean, the residue,
// makes up the difference, so a large mean costs no accuracy. An RMS norm has
// no CENTER, and needs only the second moment.

// The sums of some deviations, and of their squares.
struct Moments {
  first: T,
  second: T,
}

// Adds up the members' moments. Call it only in uniform control flow.
fn team_moments(share: Moments, local: u32) -> Moments {
  //#if CENTER
  let first = team_add(share.first, local);
  //#else
  let first = T(0);
  //#end
  return Moments(first, team_add(share.second, local));
}

// A row is normalised as (x - centre) * scale - shift.
struct Normalizer {
  centre: T,
  scale: T,
  shift: T,
}

fn normalizer(centre: T, row: Moments) -> Normalizer {
  let n = T(params.cols);
  let residue = row.first / n;
  let scale = rsqrt_T(relu_T(row.second / n - residue * residue) + EPSILON);
  // The barrier keeps a compiler from adding the residue to the centre, which
  // would swallow it.
  return Normalizer(centre, scale, settled_T(residue * scale));
}

fn normalized(x: Pack, n: Normalizer) -> Pack {
  //#if CENTER
  return (x - n.centre) * n.scale - n.shift;
  //#else
  return x * n.scale;
  //#end
}
