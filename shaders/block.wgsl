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
fn times(a: T, b: T) -> T {
  //#if PACKED
  return dot4I8Packed(bitcast<u32>(a), bitcast<u32>(b));
  //#else
  return a * b;
  //#end
}

// Adds a's entries times b's rows to sum. It finishes one component before it
// starts the next: software adapters emit code in the order given, and spill
// far less this way than with arithmetic on vectors.
fn add_combination(sum: vec4<T>, a: vec4<T>, b: Block) -> vec4<T> {
  return vec4(
    //#for C in x y z w
    sum.C + times(a.x, b[0].C) + times(a.y, b[1].C) + times(a.z, b[2].C) + times(a.w, b[3].C),
    //#end
  );
}

// Adds a times b to sums.
fn add_product(sums: Block, a: Block, b: Block) -> Block {
  return Block(
    //#for I in 4
    add_combination(sums[I], a[I], b),
    //#end
  );
}

// Adds a column times a row to sums.
fn add_outer(sums: Block, column: vec4<T>, row: vec4<T>) -> Block {
  return Block(
    //#for I, C in x y z w
    //#if PACKED
    sums[I] + vec4(times(column.C, row.x), times(column.C, row.y), times(column.C, row.z), times(column.C, row.w)),
    //#else
    sums[I] + column.C * row,
    //#end
    //#end
  );
}
