// The gradient of a norm's input x, from that of its result, g. A team takes a
// row. Once it has the row's normalizer, it sums in one pass, and writes in another.

// The gradient of the normalised elements.
fn pack_slope(row: u32, col: u32) -> Pack {
  //#if WEIGHT
  return pack_g(row, col) * pack_weight(row, col);
  //#else
  return pack_g(row, col);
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
  let n = row_normalizer(place, local);

  // The sums of the slopes, and of their products with the normalised elements.
  var plain = Pack(0.0);
  var along = Pack(0.0);
  for (var start = first; start < place.end; start += stride * u32(BLOCK)) {
    var block_plain = Pack(0.0);
    var block_along = Pack(0.0);
    let stop = min(start + stride * u32(BLOCK), place.end);
    for (var col = start; col < stop; col += stride) {
      let slope = pack_slope(place.row, col);
      block_plain += slope;
      block_along += slope * normalized(pack_x(place.row, col), n);
    }
    plain += block_plain;
    along += block_along;
  }
  let sums = team_moments(Moments(sum_of(plain), sum_of(along)), local);
  let shift = sums.first / T(params.cols);
  let stretch = sums.second / T(params.cols);
  for (var col = first; col < place.end; col += stride) {
    let unit = normalized(pack_x(place.row, col), n);
    put_pack(place.row, col, (pack_slope(place.row, col) - unit * stretch - shift) * n.scale);
  }
}
