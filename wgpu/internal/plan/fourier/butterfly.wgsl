// The transform of RADIX points in registers, where RADIX is 2, 4, 8 or odd.

fn butterfly_RADIX(v: ptr<function, array<Complex, RADIX>>) {
  //#let HALF = RADIX / 2
  //#if RADIX == 2
  let sum = (*v)[0] + (*v)[1];
  (*v)[1] = (*v)[0] - (*v)[1];
  (*v)[0] = sum;
  //#elif RADIX == 4 || RADIX == 8
  // The sums of opposite points give the even results, and their turned differences the odd.
  var evens: array<Complex, HALF>;
  var odds: array<Complex, HALF>;
  //#for Q in HALF
  //#let OPPOSITE = Q + HALF
  evens[Q] = (*v)[Q] + (*v)[OPPOSITE];
  odds[Q] = (*v)[Q] - (*v)[OPPOSITE];
  //#end
  //#if RADIX == 4
  odds[1] = times_minus_i(odds[1]);
  //#else
  let diagonal: T = 0.7071067811865476;
  odds[1] = (times_minus_i(odds[1]) + odds[1]) * diagonal;
  odds[2] = times_minus_i(odds[2]);
  odds[3] = (times_minus_i(odds[3]) - odds[3]) * diagonal;
  //#end
  butterfly_HALF(&evens);
  butterfly_HALF(&odds);
  //#for Q in HALF
  //#let EVEN = Q * 2
  //#let ODD = EVEN + 1
  (*v)[EVEN] = evens[Q];
  (*v)[ODD] = odds[Q];
  //#end
  //#else
  // Results K and MIRROR share their cosine terms, and have opposite sine terms.
  //#for M, C in COSINES
  let cos_M: T = C;
  //#end
  //#for M, C in SINES
  let sin_M: T = C;
  //#end
  let first = (*v)[0];
  //#for I in HALF
  //#let Q = I + 1
  //#let MIRROR = RADIX - Q
  let sum_I = (*v)[Q] + (*v)[MIRROR];
  let difference_I = times_minus_i((*v)[Q] - (*v)[MIRROR]);
  (*v)[0] += sum_I;
  //#end
  //#for J in HALF
  //#let K = J + 1
  //#let MIRROR = RADIX - K
  var even_K = first;
  var odd_K = Complex(T(0));
  //#for I in HALF
  //#let M = I + 1 * K % RADIX
  even_K += sum_I * cos_M;
  odd_K += difference_I * sin_M;
  //#end
  (*v)[K] = even_K + odd_K;
  (*v)[MIRROR] = even_K - odd_K;
  //#end
  //#end
}
