// Softmax a part at a time. A part keeps its highest score, and sums that are
// weighted relative to it; a higher score later scales them down.

// The highest score of a part with no keys. It is finite, so that subtracting
// it from a hidden key's -Inf gives no NaN.
fn lowest_score() -> f32 {
  return bitcast<f32>(0xff7fffffu);
}

// Returns exp(score - peak), which is exactly 0 for a hidden key.
fn weight_of(score: f32, peak: f32) -> f32 {
  let gap = score - peak;
  return keep_nan_f32(select(exp(gap), 0.0, gap < -87.0), gap);
}

fn weights_of(scores: vec4<f32>, peaks: vec4<f32>) -> vec4<f32> {
  return vec4(
    //#for C in x y z w
    weight_of(scores.C, peaks.C),
    //#end
  );
}

// Four columns of one query's output, over some of the keys.
struct Attended {
  sums: vec4<f32>,
  peak: f32,
  total: f32,
}

fn attended_none() -> Attended {
  return Attended(vec4(0.0), lowest_score(), 0.0);
}

fn attended_join(a: Attended, b: Attended) -> Attended {
  let peak = max(a.peak, b.peak);
  let of_a = weight_of(a.peak, peak);
  let of_b = weight_of(b.peak, peak);
  return Attended(a.sums * of_a + b.sums * of_b, peak, a.total * of_a + b.total * of_b);
}

// A query that saw no key gives zeros.
fn attended_mean(part: Attended) -> vec4<f32> {
  return select(part.sums / part.total, vec4(0.0), is_zero_f32(part.total));
}
