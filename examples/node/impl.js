// Three distances in JavaScript, behind pairspec's protocol:
//   pairspec check --command "node impl.js" --level robust
const readline = require("node:readline");

// The largest difference is factored out, so that no power overflows or underflows.
function minkowski(u, v, p) {
  const gaps = u.map((a, k) => Math.abs(a - v[k]));
  const top = gaps.reduce((a, b) => Math.max(a, b));
  if (!(top > 0 && top < Infinity) || p === Infinity) return top;
  if (p >= 1) return top * gaps.reduce((sum, gap) => sum + (gap / top) ** p, 0) ** (1 / p);
  // Below 1 it is the ratio that may underflow, and the root that may overflow.
  const term = (gap) => (gap / top > 1e-300 ? (gap / top) ** p : gap ** p / top ** p);
  const sum = gaps.reduce((total, gap) => total + term(gap), 0);
  const root = sum ** (1 / p);
  return root < Infinity ? top * root : top * sum ** (0.5 / p) * sum ** (0.5 / p);
}

const METRICS = {
  euclidean: (u, v) => minkowski(u, v, 2),
  manhattan: (u, v) => minkowski(u, v, 1),
  minkowski: (u, v, { p }) => minkowski(u, v, p === "inf" ? Infinity : p),
};

function rows({ shape: [n, d], data }) {
  const values = new Float64Array(Uint8Array.fromBase64(data).buffer);
  return Array.from({ length: n }, (_, i) => values.subarray(i * d, (i + 1) * d));
}

function answer({ op, metric, params, x, y }) {
  if (op === "hello") {
    const dtypes = ["float64"];
    const metrics = { euclidean: { dtypes }, manhattan: { dtypes }, minkowski: { dtypes, params: ["p"] } };
    return { version: 1, name: "node example", metrics };
  }
  if (x.shape[1] !== y.shape[1]) return { error: "x and y differ in their columns" };
  const others = rows(y);
  const matrix = Float64Array.from(rows(x).flatMap((u) => others.map((v) => METRICS[metric](u, v, params))));
  const data = new Uint8Array(matrix.buffer).toBase64();
  return { result: { dtype: "float64", shape: [x.shape[0], y.shape[0]], data } };
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  console.log(JSON.stringify({ id: request.id, ...answer(request) }));
});
