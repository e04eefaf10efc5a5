// The parts of the page that tell what `hone show` tells.

const MOST_FAILURES = 100;
const variantAxes = axes.filter((axis) => axis.role === "variant");
const caseAxes = axes.filter((axis) => axis.role === "case");
const gainName = objectiveMeasure === timeMeasure ? "speedup" : "gain";

function showHeader() {
  const { name, state, counts, tried, valid, seconds, replayed, checked } = sweep.summary;
  const statuses = statusNames.flatMap((status) => (counts[status] ? `${formatNumber(counts[status])} ${status}` : []));
  const part = (valid >= tried ? `${formatNumber(tried)} of ` : "") + counted(Math.max(valid, tried), "configuration");
  const progress = `${part}${replayed ? " replayed" : ""} in ${formatTime(1000 * seconds)}`;
  document.title = `${name} · hone report`;
  byId("name").textContent = name;
  byId("progress").textContent = [state, progress, ...statuses].join(" · ");
  byId("unchecked").hidden = checked !== false;
}

/** @returns {[string, (showing: Showing) => string][]} */
function scoreColumns() {
  /** @type {[string, (showing: Showing) => string][]} */
  const columns = [["time", (showing) => formatTime(showing.time_ms)]];
  if (objectiveMeasure !== timeMeasure)
    columns.unshift([objectiveMeasure.name, (showing) => formatMeasure(objectiveMeasure, showing.objective)]);
  return columns;
}

/** @param {Winner} winner */
function winnerFigures(winner) {
  const at = caseAxes.length ? ` at ${describe(caseAxes, winner.row)}` : "";
  const figures = scoreColumns().map(([name, text]) => [name + at, text(winner)]);
  const { speedup, reference } = winner;
  if (speedup && reference) {
    const detail = caseAxes.length
      ? `${formatFactor(speedup.least)} to ${formatFactor(speedup.greatest)}`
      : formatMeasure(objectiveMeasure, reference.objective);
    const name = `${caseAxes.length ? "mean " : ""}${gainName} over the ${speedup.over} (${detail})`;
    figures.push([name, formatFactor(speedup.mean)]);
  }
  for (const [name, value] of Object.entries(winner.metrics))
    if (name !== objectiveMeasure.name && value !== null) figures.push([name, formatNumber(value)]);
  const items = figures.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value)));
  return element("dl", "figures", ...items);
}

/** @param {Winner} winner */
function runnersUpTable(winner) {
  const merit = (/** @type {Place} */ place) => (caseAxes.length ? (place.speedup?.mean ?? NaN) : place.objective);
  const sign = caseAxes.length || sweep.summary.objective.direction === "maximize" ? -1 : 1;
  /** @param {Place} place */
  const gap = (place) => formatShare((sign * (merit(place) - merit(winner))) / Math.abs(merit(winner)));
  return simpleTable(winner.runners_up, [
    ["place", (_, i) => String(i + 2)],
    ...scoreColumns(),
    ["behind", (place) => (place.tie ? element("span", "ok", `tie, ${gap(place)}`) : gap(place))],
    ["differs in", (place) => element("code", "", describe(differences(place.row, winner.row), place.row)), "text"],
  ]);
}

/** @param {Winner} winner */
function winnerTables(winner) {
  const total = winner.kernels.reduce((sum, kernel) => sum + kernel.time_ms, 0);
  const cases = simpleTable(winner.cases, [
    ["case", (c) => describe(caseAxes, c.row), "text"],
    ["weight", (c) => formatShare(c.weight)],
    ...scoreColumns(),
    [gainName, (c) => formatFactor(c.speedup)],
  ]);
  const kernels = simpleTable(winner.kernels, [
    ["kernel", (kernel) => kernel.kernel, "text"],
    ["launches", (kernel) => formatNumber(kernel.launches)],
    ["time", (kernel) => formatTime(kernel.time_ms)],
    ["share", (kernel) => formatShare(kernel.time_ms / total)],
  ]);
  return [cases, kernels, runnersUpTable(winner)].filter((table) => table.tBodies[0].rows.length);
}

/** @param {Winner} winner */
function edgeHints(winner) {
  return ["upper", "lower"].flatMap((edge) => {
    const atEdge = parameters.filter((parameter) => winner.edges[parameter.name] === edge);
    const next = atEdge.map(({ name }) => `${name}=${winner.next_values[name]}`).join(" or ");
    const hint = `At the ${edge} edge of the range with ${describe(atEdge, winner.row)}: try ${next}.`;
    return atEdge.length ? element("p", "hint", hint) : [];
  });
}

/** @param {Winner | undefined} winner */
function showWinner(winner) {
  byId("winner-title").textContent = winner ? (winner.provisional ? "Provisional winner" : "Winner") : "No winner";
  if (!winner) return byId("winner-body").replaceChildren(element("p", "quiet", "No configuration is ok here."));
  const { model } = sweep.devices[sweep.rows.model[winner.row]];
  const where = `${variantAxes.length ? ` for ${describe(variantAxes, winner.row)}` : ""}${model && ` on ${model}`}`;
  byId("winner-title").append(element("span", "quiet", where));
  const main = element("div", "", winnerFigures(winner), configurationBlock(winner.row), ...edgeHints(winner));
  const tables = element("div", "scroll", ...winnerTables(winner));
  byId("winner-body").replaceChildren(element("div", "columns", main, tables));
}

/** @param {(row: number) => void} onPick */
function showAllWinners(onPick) {
  const winners = sweep.summary.best;
  byId("winners").hidden = winners.length < 2;
  /** @param {Winner} winner */
  const link = ({ row }) => {
    const device = sweep.devices.length > 1 ? sweep.devices[sweep.rows.model[row]].model : "";
    const button = element("button", "", `${device} ${describe(variantAxes, row)}`.trim());
    button.addEventListener("click", () => onPick(row));
    return button;
  };
  /** @type {("least" | "mean" | "greatest")[]} */
  const ends = caseAxes.length ? ["least", "mean", "greatest"] : ["mean"];
  /** @type {[string, (winner: Winner) => string][]} */
  const gains = ends.map((end) => [end === "mean" ? gainName : end, (winner) => formatFactor(winner.speedup?.[end])]);
  const table = simpleTable(winners, [
    ["search", link, "text"],
    ...scoreColumns(),
    ...gains,
    ["over", (winner) => (winner.speedup?.over ?? "") + (winner.provisional ? " (provisional)" : ""), "text"],
    ["configuration", (winner) => element("code", "", describe(parameters, winner.row)), "text"],
  ]);
  byId("winners-body").replaceChildren(table);
}

function showFailures() {
  const { failures } = sweep.summary;
  const items = failures.slice(0, MOST_FAILURES).map(({ status, count, message, condition, row }, i) => {
    const title = element("summary", "", element("b", "failed", `${formatNumber(count)} ${status}`));
    title.append(condition ? ` with ${condition}, which is never ok` : "", element("code", "", message));
    const log = sweep.logs[i] && element("pre", "log", sweep.logs[i]);
    return element("details", "", title, configurationBlock(row), log);
  });
  const others = failures.length - items.length;
  const rest = others ? element("p", "quiet", `and ${counted(others, "more cause")}, whose rows are in the table`) : "";
  byId("failures").hidden = !failures.length;
  byId("failures-body").replaceChildren(...items, rest);
}

function showRuns() {
  const runs = simpleTable(sweep.runs, [
    ["started (UTC)", (run) => new Date(1000 * run.started).toJSON()?.slice(0, 16).replace("T", " ") ?? "", "text"],
    ["took", (run) => formatTime(1000 * run.seconds)],
    ["ranks", (run) => formatNumber(run.ranks)],
    ["results", (run) => formatNumber(run.evaluated)],
    ["strategy", (run) => run.strategy, "text"],
    ["hone", (run) => run.version, "text"],
    ["command", (run) => element("code", "", run.command), "text"],
  ]);
  const devices = sweep.devices.map(({ model, arch, driver, compiler }) =>
    element("p", "quiet", [model, arch, driver && `driver ${driver}`, compiler].filter(Boolean).join(" · ")),
  );
  byId("runs").replaceChildren(...devices, runs);
}
