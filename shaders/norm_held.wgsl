// A norm of rows held in registers, PACKS to a thread. The PASS is one of:
//
//   whole      a team holds a row, finds its centre and its moments, and writes
//   summarize  a team holds a part of a row, and stores the part's own
//   finish     a team merges those of all the row's parts, and writes its own part

// The order of a part's statistics. An RMS norm has only the first of them.
const second_moment = 0u;
const first_moment = 1u;
const part_centre = 2u;

fn length_of(part: u32) -> T {
  return T(min(params.span, params.cols - part * params.span));
}

fn summary(place: Place, part: u32, statistic: u32) -> T {
  return get_summaries(summary_at(place.row, part, statistic));
}

// The mean of the parts' centres.
fn merged_centre(place: Place, local: u32) -> T {
  var share = T(0);
  for (var part = place.member; part < params.parts; part += TEAM) {
    share += length_of(part) * summary(place, part, part_centre);
  }
  return team_add(share, local) / T(params.cols);
}

// This member's share of the parts' moments, moved from their centres to the row's.
fn merged_moments(place: Place, centre: T) -> Moments {
  var share = Moments(T(0), T(0));
  for (var part = place.member; part < params.parts; part += TEAM) {
    share.second += summary(place, part, second_moment);
    //#if CENTER
    let offset = settled_T(summary(place, part, part_centre) - centre);
    let first = summary(place, part, first_moment);
    let moved = first + length_of(part) * offset;
    share.first += moved;
    share.second += offset * (first + moved);
    //#end
  }
  return share;
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_of(group_index(group, groups) * u32(THREADS) + local);
  //#for I in PACKS
  let x_I = pack_x(place, u32(I));
  //#end

  //#if !CENTER
  let centre = T(0);
  //#elif PASS == finish
  let centre = merged_centre(place, local);
  //#else
  var sum = Pack(0.0);
  //#for I in PACKS
  sum += masked(place, u32(I), x_I);
  //#end
  let centre = team_add(sum_of(sum), local) / length_of(place.part);
  //#end

  //#if PASS == finish
  let moments = team_moments(merged_moments(place, centre), local);
  //#else
  var first = Pack(0.0);
  var second = Pack(0.0);
  //#for I in PACKS
  let deviation_I = masked(place, u32(I), x_I - centre);
  first += deviation_I;
  second += deviation_I * deviation_I;
  //#end
  let moments = team_moments(Moments(sum_of(first), sum_of(second)), local);
  //#end

  //#if PASS == summarize
  if place.member == 0u && place.end > 0u {
    put_summaries(summary_at(place.row, place.part, second_moment), moments.second);
    //#if CENTER
    put_summaries(summary_at(place.row, place.part, first_moment), moments.first);
    put_summaries(summary_at(place.row, place.part, part_centre), centre);
    //#end
  }
  //#else
  let n = normalizer(centre, moments);
  // Every load comes before the first store, so that they are in flight together.
  //#for I in PACKS
  var y_I = normalized(x_I, n);
  //#if WEIGHT
  y_I *= pack_weight(place, u32(I));
  //#end
  //#if BIAS
  y_I += pack_bias(place, u32(I));
  //#end
  //#end
  //#for I in PACKS
  put_pack(place, u32(I), y_I);
  //#end
  //#end
}
