// The running sum within each part of each row, starting from the sum of the
// earlier parts if there is a CARRY; or with TOTALS, just each part's sum. Each
// member of a team takes a run of the part's columns.

var<workgroup> sums: array<T, THREADS>;

// The sum of the values of the members before this one: a Hillis-Steele scan.
fn sum_before(value: T, local: u32, member: u32) -> T {
  var sum = value;
  sums[local] = sum;
  workgroupBarrier();
  for (var reach = 1u; reach < TEAM; reach <<= 1u) {
    if member >= reach {
      sum += sums[local - reach];
    }
    workgroupBarrier();
    sums[local] = sum;
    workgroupBarrier();
  }
  return select(T(0), sums[local - min(member, 1u)], member > 0u);
}

fn sum_of(row: u32, first: u32, end: u32) -> T {
  var sum = T(0);
  for (var col = first; col < end; col += u32(LANES)) {
    //#if LANES == 4
    let x = get4_x(row, col);
    sum += (x.x + x.y) + (x.z + x.w);
    //#else
    sum += get_x(row, col);
    //#end
  }
  return sum;
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let place = place_of(group_index(group, groups) * u32(THREADS) + local);
  let run = params.span / TEAM;
  let first = place.first + place.member * run;
  let end = min(first + run, place.end);
  var before = T(0);
  //#if !ALONE
  before = sum_before(sum_of(place.row, first, end), local, place.member);
  //#end
  //#if TOTALS
  if first < end && end == place.end {
    put_out(place.row, place.part, before + sum_of(place.row, first, end));
  }
  //#else
  //#if CARRY
  if first < end && place.part >= params.first_carried {
    before += get_carry(place.row, place.part - params.first_carried);
  }
  //#end
  // The run's own sum is kept apart, so that a large start is rounded into each
  // result once.
  var sum = T(0);
  for (var col = first; col < end; col += u32(LANES)) {
    //#if LANES == 4
    let x = get4_x(place.row, col);
    let pair = x.x + x.y;
    let running = sum + vec4(x.x, pair, pair + x.z, pair + (x.z + x.w));
    put4_out(place.row, col, before + running);
    sum = running.w;
    //#else
    sum += get_x(place.row, col);
    put_out(place.row, col, before + sum);
    //#end
  }
  //#end
}
