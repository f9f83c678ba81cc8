// The unit that matrix kernels load, stage and multiply: 4×4 values of type T.
// Integers have no matrix type, so it is an array.

alias Block = array<vec4<T>, 4>;

fn transposed(m: Block) -> Block {
  return Block(
    //#for C in x y z w
    vec4(m[0].C, m[1].C, m[2].C, m[3].C),
    //#end
  );
}

// A loop that rotates the rows through one place keeps them in registers, which
// indexing would not, and compiles its body once, which unrolling would not.
fn rotated(m: Block) -> Block {
  return Block(m[1], m[2], m[3], m[0]);
}

// With PACKED, each value is four i8 neighbours along the depth.
fn times(a: T, b: vec4<T>) -> vec4<T> {
  //#if PACKED
  return vec4(
    //#for C in x y z w
    dot4I8Packed(bitcast<u32>(a), bitcast<u32>(b.C)),
    //#end
  );
  //#else
  return a * b;
  //#end
}

// Adds a's entries times b's rows to sum.
fn add_combination(sum: vec4<T>, a: vec4<T>, b: Block) -> vec4<T> {
  return sum + times(a.x, b[0]) + times(a.y, b[1]) + times(a.z, b[2]) + times(a.w, b[3]);
}

// Adds the product of a column and a row to sums.
fn add_outer(sums: Block, column: vec4<T>, row: vec4<T>) -> Block {
  return Block(
    //#for I, C in x y z w
    sums[I] + times(column.C, row),
    //#end
  );
}
