// Online softmax, a part of the keys at a time. A part keeps its highest score,
// and sums that are weighted relative to it; a higher score later scales them down.
//
// Compilers may assume that no value is infinite, so masks use none. A hidden key
// scores the lowest finite number, and every peak is at least the next above.

fn hidden_score() -> f32 {
  return bitcast<f32>(0xff7fffffu);
}

fn lowest_peak() -> f32 {
  return bitcast<f32>(0xff7ffffeu);
}

fn are_hidden(scores: vec4<f32>) -> vec4<bool> {
  return bitcast<vec4<u32>>(scores) == vec4(0xff7fffffu);
}

fn are_finite(values: vec4<f32>) -> vec4<bool> {
  return (bitcast<vec4<u32>>(values) & vec4(0x7f800000u)) != vec4(0x7f800000u);
}

fn largest(v: vec4<f32>) -> f32 {
  return max(max(v.x, v.y), max(v.z, v.w));
}

// Returns exp(score - peak), which is exactly 0 for a hidden key.
fn weight_of(score: f32, peak: f32) -> f32 {
  let gap = score - peak;
  return keep_nan_f32(select(exp(gap), 0.0, score < peak - 87.0), gap);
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

// A query that saw no key gives zeros.
fn attended_mean(part: Attended) -> vec4<f32> {
  return select(part.sums / part.total, vec4(0.0), is_zero_f32(part.total));
}
