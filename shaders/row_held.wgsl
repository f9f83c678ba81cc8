// For kernels in which a team holds its part of a row in registers, so that it
// reads the part once, with all of its loads in flight together. A member holds
// a few Packs. A Pack is four neighbours if a load takes four LANES, and else
// four columns TEAM apart: either way, neighbouring members read neighbouring
// memory.

alias Pack = vec4<T>;

fn sum_of(p: Pack) -> T {
  return (p.x + p.y) + (p.z + p.w);
}

fn add(a: T, b: T) -> T {
  return a + b;
}

// The columns of a member's i'th pack.
fn columns_of(place: Place, i: u32) -> vec4<u32> {
  //#if LANES == 4
  return vec4(place.first + (i * TEAM + place.member) * 4u) + vec4(0u, 1u, 2u, 3u);
  //#else
  return vec4(place.first + i * 4u * TEAM + place.member) + vec4(0u, 1u, 2u, 3u) * TEAM;
  //#end
}

// Which elements of the i'th pack lie within the part.
fn inside(place: Place, i: u32) -> vec4<bool> {
  //#if LANES == 4
  return vec4(columns_of(place, i).x < place.end);
  //#else
  return columns_of(place, i) < vec4(place.end);
  //#end
}

// The i'th pack, with zeros past the end of the part.
fn masked(place: Place, i: u32, p: Pack) -> Pack {
  return select(Pack(0.0), p, inside(place, i));
}

// Past its end a pack repeats the start of the part, so no load waits on a branch.
//#for X in INPUTS
fn pack_X(place: Place, i: u32) -> Pack {
  let col = select(vec4(place.first), columns_of(place, i), inside(place, i));
  //#if LANES == 4
  return get4_X(place.row, col.x);
  //#else
  return Pack(get_X(place.row, col.x), get_X(place.row, col.y), get_X(place.row, col.z), get_X(place.row, col.w));
  //#end
}
//#end

fn put_pack(place: Place, i: u32, p: Pack) {
  let col = columns_of(place, i);
  //#if LANES == 4
  if col.x < place.end {
    put4_out(place.row, col.x, p);
  }
  //#else
  //#for C in x y z w
  if col.C < place.end {
    put_out(place.row, col.C, p.C);
  }
  //#end
  //#end
}

// Where the i'th of a part's STATISTICS lies among the summaries.
fn summary_at(row: u32, part: u32, i: u32) -> u32 {
  return (row * u32(STATISTICS) + i) * params.parts + part;
}
