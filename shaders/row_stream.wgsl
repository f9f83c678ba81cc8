// For kernels in which a team goes through a whole row several times. A Pack is
// the LANES elements that a member takes in one step.

//#if LANES == 4
alias Pack = vec4<T>;

fn sum_of(p: Pack) -> T {
  return (p.x + p.y) + (p.z + p.w);
}
//#else
alias Pack = T;

fn sum_of(p: Pack) -> T {
  return p;
}
//#end

//#for X in INPUTS
fn pack_X(row: u32, col: u32) -> Pack {
  //#if LANES == 4
  return get4_X(row, col);
  //#else
  return get_X(row, col);
  //#end
}
//#end

fn put_pack(row: u32, col: u32, p: Pack) {
  //#if LANES == 4
  put4_out(row, col, p);
  //#else
  put_out(row, col, p);
  //#end
}

fn add(a: T, b: T) -> T {
  return a + b;
}
