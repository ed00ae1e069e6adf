import { testCalls } from "./call-cases.ts";

const vector = (...elements: number[]) => `[${elements}]::dense_vector`;

testCalls([
  ["TO_DENSE_VECTOR(a)", ["3"], [3]],
  ["TO_DENSE_VECTOR(a)", ['"807F00"'], [-128, 127, 0]],
  ["TO_DENSE_VECTOR(a)", ['"abc"'], null, "[abc] is not an even number of hexadecimal digits"],
  ["TO_DENSE_VECTOR(a)", ["[1, 1e300]"], null, "not a finite float number"],
  ["V_COSINE(a, b)", [vector(3, 4), vector(4, 3)], Math.fround(0.96)],
  ["V_COSINE(a, b)", [vector(0, 0), vector(4, 3)], null, "not a finite double number"],
  ["V_DOT_PRODUCT(a, b)", [vector(1, 2), vector(1, 2, 3)], null, "first vector has 2, and second has 3"],
  ["V_L1_NORM(a, [0, 0])", [vector(-1.5, 2)], 3.5],
  ["V_L2_NORM(a, b)", [vector(-2, 1), vector(3, 13)], 13],
  ["V_HAMMING(a, b)", [vector(255, 1.9), vector(-1, 2)], 2],
  ["V_MAGNITUDE(a)", [vector(2, 3, 6)], 7],
]);
