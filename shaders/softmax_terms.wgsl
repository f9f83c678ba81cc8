// What the softmax kernels share. Exponents are measured from a finite pivot
// near the top of the row. NaN and infinities are found by their bits or by
// comparison, and dropped by selection, since under fast math no arithmetic on
// them can be trusted.

fn higher(a: signed_T, b: signed_T) -> signed_T {
  return max(a, b);
}

fn lowest_finite() -> T {
  return from_bits_T((infinity_bits_T | sign_bit_T) - bits_T(1));
}

fn peak_of(x: Pack) -> T {
  //#if PACK == 4
  return max(max(x.x, x.y), max(x.z, x.w));
  //#else
  return x;
  //#end
}

// The largest magnitude, as an integer: max may drop a NaN, and this does not.
fn extent_of(x: Pack) -> signed_T {
  //#if PACK == 4
  let m = bitcast<vec4<signed_T>>(x) & vec4(signed_T(~sign_bit_T));
  return max(max(m.x, m.y), max(m.z, m.w));
  //#else
  return signed_T(magnitude_T(x));
  //#end
}

// The highest of a team's pivots, or +Inf if a member's extent shows a NaN.
fn team_top(pivot: T, extent: signed_T, local: u32) -> T {
  let nan_key = signed_T(infinity_bits_T);
  return from_order_T(team_higher(select(order_T(pivot), nan_key, extent > nan_key), local));
}

// exp(x - pivot), for x at most a little above the pivot. The built-in is least
// accurate where the result counts least.
fn weight(x: T, pivot: T) -> T {
  //#if T == f32
  let power = exp2((x - pivot) * 1.4426950408889634);
  //#else
  let power = exp_T(x - pivot);
  //#end
  return select(T(0), power, x >= pivot - exp_limit_T);
}

fn weights(x: Pack, pivot: T) -> Pack {
  //#if PACK == 4
  return Pack(weight(x.x, pivot), weight(x.y, pivot), weight(x.z, pivot), weight(x.w, pivot));
  //#else
  return weight(x, pivot);
  //#end
}

// What turns a row into its result.
struct Normalizer {
  top: T,
  factor: T, // 1 / sum, or log(sum) for LOG; NaN if the row has no softmax
  hidden: T, // for LOG, the result for -Inf
}

fn normalizer(top: T, sum: T) -> Normalizer {
  let defined = is_finite_T(top) & !is_zero_T(sum);
  //#if LOG
  let factor = log_T(sum);
  //#else
  let factor = 1.0 / sum;
  //#end
  return Normalizer(top, select(nan_T(), factor, defined), select(nan_T(), lowest_T(), defined));
}

//#if LOG
// The barrier keeps a compiler from adding the logarithm of the sum to the top
// first, where a large top would swallow it.
fn log_probability(x: T, n: Normalizer) -> T {
  return select(n.hidden, settled_T(x - n.top) - n.factor, is_finite_T(x));
}
//#end

fn normalized(x: Pack, n: Normalizer) -> Pack {
  //#if !LOG
  return weights(x, n.top) * n.factor;
  //#elif PACK == 4
  return Pack(log_probability(x.x, n), log_probability(x.y, n), log_probability(x.z, n), log_probability(x.w, n));
  //#else
  return log_probability(x, n);
  //#end
}
