// The sweep, as io/report/report.c writes it: a column for each dimension and measure, indexed by row.
// The scripts of this folder are joined into one module, so each sees the others' names.

/**
 * @typedef {object} Dimension
 * @property {string} name
 * @property {"parameter" | "variant" | "case"} role
 * @property {boolean} numeric
 * @property {number} count values after so many are retired
 * @property {string[]} labels for each value
 * @property {string[]} assignments for each value, the words for `hone run`
 * @property {number[]} choices for each row
 */

/**
 * @typedef {{name: string, meaning: string, metric: boolean, values: (number | null)[]}} Measure
 * @typedef {{kernel: string, launches: number, time_ms: number}} KernelTime
 * @typedef {{row: number, time_ms: number, objective: number, metrics: Record<string, number | null>,
 *   kernels: KernelTime[]}} Showing
 * @typedef {{over: string, least: number, mean: number, greatest: number}} Speedup
 * @typedef {Showing & {speedup: Speedup | null, tie?: boolean}} Place
 * @typedef {Showing & {weight: number, speedup: number | null}} Case
 * @typedef {Place & {device: string, workload: object}} Located
 * @typedef {Located & {objectives: Record<string, number>, confirmed: boolean}} Member
 * @typedef {{name: string, direction: string, figure: "value" | "mean_gain" | "worst"}} Objective
 * @typedef {Located & {provisional: boolean, reference: Place | null, cases: Case[], runners_up: Place[],
 *   edges: Record<string, "upper" | "lower">, next_values: Record<string, number>}} Winner
 * @typedef {{status: string, count: number, message: string, condition: string | null, row: number}} Failure
 * @typedef {{compiling_s: number, checking_s: number, timing_s: number, compiler_s: number, device_s: number,
 *   advice: string}} TimeUse
 * @typedef {{name: string, state: string, counts: Record<string, number>, tried: number, valid: number,
 *   seconds: number, replayed: boolean, checked: boolean | null, objective: {name: string, direction: string},
 *   objectives: Objective[], best: Winner[], front: Member[], failures: Failure[], time: TimeUse | null}} Summary
 */

/**
 * @typedef {object} Sweep
 * @property {Summary} summary what `hone show --json` prints
 * @property {Comparison | null} comparison what `hone compare --json` prints
 * @property {string} command the start of a `hone run` line; empty without a problem
 * @property {number[]} unrunnable rows in the space that the problem file has since excluded
 * @property {string[]} logs for the first of the summary's failures
 * @property {{model: string, arch: string, driver: string, compiler: string}[]} devices
 * @property {{command: string, version: string, strategy: string, started: number, seconds: number, ranks: number,
 *   evaluated: number}[]} runs
 * @property {string[]} messages
 * @property {{model: number[], status: number[], in_space: number[], message: number[]}} rows
 * @property {Dimension[]} dimensions
 * @property {Measure[]} measures
 */

/**
 * The rows of one device model and workload, whose times can be compared.
 * @typedef {object} View
 * @property {Measure} measure what the charts plot
 * @property {boolean} maximize
 * @property {Float64Array} values of the measure, for every row of the sweep; NaN unless the row can win
 * @property {Uint32Array} rows in order of arrival
 * @property {Uint32Array} ranked those with a value, best first
 * @property {Float64Array} sorted their values
 * @property {Winner | undefined} winner
 * @property {{name: string, value: number} | undefined} reference
 */

/** @type {Sweep} */
const sweep = JSON.parse(document.getElementById("data")?.textContent ?? "");
const rowCount = sweep.rows.status.length;
const statusNames = Object.keys(sweep.summary.counts);
const parameters = sweep.dimensions.filter((d) => d.role === "parameter" && d.labels.length > 1);
const axes = sweep.dimensions.filter((d) => d.role !== "parameter");
const timeMeasure = /** @type {Measure} */ (measureNamed("time_ms"));
const objectiveMeasure = measureNamed(sweep.summary.objective.name) ?? timeMeasure;

/** @param {string} name */
function measureNamed(name) {
  return sweep.measures.find((measure) => measure.name === name);
}

/** @param {number} row */
function isOk(row) {
  return statusNames[sweep.rows.status[row]] === "ok";
}

/** @param {Dimension} dimension @param {number} row */
function labelAt(dimension, row) {
  return dimension.labels[dimension.choices[row]];
}

/** @param {Dimension[]} dimensions @param {number} row */
function describe(dimensions, row) {
  return dimensions.map((d) => `${d.name}=${labelAt(d, row)}`).join(" ");
}

/**
 * The parts of a row's `hone run` line; none if it cannot be run.
 * @param {number} row
 */
function runLine(row) {
  if (!sweep.command || !sweep.rows.in_space[row] || sweep.unrunnable.includes(row)) return [];
  return [sweep.command, ...sweep.dimensions.map((d) => d.assignments[d.choices[row]].trimStart()).filter(Boolean)];
}

/**
 * A dimension's choices, numbers in ascending order.
 * @param {Dimension} dimension @param {number} count
 */
function orderedChoices(dimension, count = dimension.count) {
  const choices = Array.from({ length: count }, (_, choice) => choice);
  if (dimension.numeric) choices.sort((a, b) => Number(dimension.labels[a]) - Number(dimension.labels[b]));
  return choices;
}

/**
 * The parameters in which two rows differ.
 * @param {number} row @param {number} other
 */
function differences(row, other) {
  return parameters.filter((parameter) => parameter.choices[row] !== parameter.choices[other]);
}

/** @param {ArrayLike<number>} sorted @param {number} share */
function quantile(sorted, share) {
  const position = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below + (position % 1) * (above - below);
}

/**
 * @param {number} model
 * @param {number[]} workload a choice for each axis
 * @param {Measure} measure
 * @returns {View}
 */
function makeView(model, workload, measure) {
  /** @param {number} row @param {(axis: Dimension) => boolean} [counts] */
  const belongs = (row, counts = () => true) =>
    sweep.rows.model[row] === model && axes.every((axis, i) => !counts(axis) || axis.choices[row] === workload[i]);
  const values = new Float64Array(rowCount).fill(NaN);
  const selected = [];
  for (let row = 0; row < rowCount; row++) {
    if (!sweep.rows.in_space[row] || !belongs(row)) continue;
    selected.push(row);
    if (isOk(row) && (timeMeasure.values[row] ?? 0) > 0) values[row] = measure.values[row] ?? NaN;
  }
  const maximize = measure === objectiveMeasure && sweep.summary.objective.direction === "maximize";
  const rows = Uint32Array.from(selected);
  const ranked = rows.filter((row) => !Number.isNaN(values[row]));
  ranked.sort(maximize ? (a, b) => values[b] - values[a] : (a, b) => values[a] - values[b]);
  const sorted = new Float64Array(ranked.length).map((_, i) => values[ranked[i]]);

  const winner = sweep.summary.best.find((best) => belongs(best.row, (axis) => axis.role === "variant"));
  const base = winner?.reference;
  const baseRow = base ? ranked.find((row) => !differences(row, base.row).length) : undefined;
  const reference = baseRow === undefined ? undefined : { name: base?.speedup?.over ?? "", value: values[baseRow] };
  return { measure, maximize, values, rows, ranked, sorted, winner, reference };
}
