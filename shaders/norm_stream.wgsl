// A team takes a row. Once it has the row's normalizer, it loops again to write.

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
