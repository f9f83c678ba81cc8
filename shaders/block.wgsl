// The unit that matrix kernels load and multiply: 4×4 values of type T, as four
// rows. Integers have no matrix type, and for Direct3D 12 no function may return
// an array, so it is a struct.

struct Block {
  //#for C in x y z w
  C: vec4<T>,
  //#end
}

fn transposed(m: Block) -> Block {
  return Block(
    //#for C in x y z w
    vec4(m.x.C, m.y.C, m.z.C, m.w.C),
    //#end
  );
}

// A loop that rotates the rows through one place keeps them in registers, which
// indexing would not, and compiles its body once, which unrolling would not.
fn rotated(m: Block) -> Block {
  return Block(m.y, m.z, m.w, m.x);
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
    sum.C + times(a.x, b.x.C) + times(a.y, b.y.C) + times(a.z, b.z.C) + times(a.w, b.w.C),
    //#end
  );
}

// Adds a times b to sums.
fn add_product(sums: Block, a: Block, b: Block) -> Block {
  return Block(
    //#for C in x y z w
    add_combination(sums.C, a.C, b),
    //#end
  );
}

// Adds a column times a row to sums.
fn add_outer(sums: Block, column: vec4<T>, row: vec4<T>) -> Block {
  return Block(
    //#for C in x y z w
    //#if PACKED
    sums.C + vec4(times(column.C, row.x), times(column.C, row.y), times(column.C, row.z), times(column.C, row.w)),
    //#else
    sums.C + column.C * row,
    //#end
    //#end
  );
}
