// The part of the page that tells what `hone compare` tells. It is there only if the report was given two stores.

/**
 * @typedef {"better" | "worse" | "same" | "lost" | "gained" | "neither" | "removed" | "added"} Verdict
 * @typedef {{verdict: Verdict, speedup: number | null, noise: number | null}} Change
 * @typedef {{configuration: object, value: number | null, figures: Record<string, number | null>, row: number,
 *   provisional: boolean}} ComparedWinner
 * @typedef {{configuration: object, old: string, new: string, message: string}} StatusChange
 * @typedef {Change & {device: string, workload: object, old: ComparedWinner | null, new: ComparedWinner | null,
 *   status_changes: StatusChange[], common: {count: number, counts: Record<Verdict, number>,
 *   quartiles: (number | null)[], old_winner: (Change & {status: string}) | null,
 *   moves: {old_row: number[], new_row: number[], old: number[], speedup: number[], verdict: Verdict[]}}}} ComparedWorkload
 * @typedef {{path: string, state: string, tried: number, valid: number}} ComparedStore
 * @typedef {{old: ComparedStore, new: ComparedStore, differences: string[], measure: {name: string, direction: string},
 *   speedup: number | null, counts: Record<Verdict, number>, workloads: ComparedWorkload[]}} Comparison
 */

const MOST_DIFFERENCES = 20;
const MOST_STATUS_EXAMPLES = 100;

class ComparisonView {
  /** @param {Comparison} data @param {(row: number) => void} onPick */
  constructor(data, onPick) {
    this.data = data;
    this.measure = measureNamed(data.measure.name) ?? timeMeasure;
    const byTime = this.measure === timeMeasure && data.measure.direction === "minimize";
    /** @type {Record<Verdict, string>} */
    this.words = {
      better: byTime ? "faster" : "better",
      worse: byTime ? "slower" : "worse",
      same: "within noise",
      lost: "lost the winner",
      gained: "gained a winner",
      neither: "without a winner",
      removed: "only in the old",
      added: "only in the new",
    };
    this.namesDevices = new Set(data.workloads.map((workload) => workload.device)).size > 1;
    for (const id of ["comparison", "moves", "status-changes"]) byId(id).hidden = false;
    this.showOverview();
    byId("comparison-workloads").replaceChildren(this.workloadTable(onPick));
    this.showStatusChanges();
  }

  /** @param {object} values */
  static assignments(values) {
    const text = (/** @type {unknown} */ value) => (Array.isArray(value) ? `[${value.join(", ")}]` : value);
    return Object.entries(values).map(([name, value]) => `${name}=${text(value)}`);
  }

  /** @param {ComparedWorkload} workload */
  nameOf({ workload, device }) {
    return [...ComparisonView.assignments(workload), ...(this.namesDevices ? [device] : [])].join(" ");
  }

  /** @param {number | null} speedup */
  formatChange(speedup) {
    if (speedup === null || speedup === 1) return speedup ? "no change" : "";
    const factor = Math.max(speedup, 1 / speedup);
    const size = factor < 1.995 ? formatShare(factor - 1) : formatFactor(factor);
    return `${size} ${this.words[speedup > 1 ? "better" : "worse"]}`;
  }

  /** @param {Change} change */
  verdictCell({ verdict, speedup }) {
    const remark = verdict === "same" && speedup !== 1 ? `, ${this.words.same}` : "";
    return element("b", `verdict ${verdict}`, (this.formatChange(speedup) || this.words[verdict]) + remark);
  }

  showOverview() {
    const { data } = this;
    const stores = /** @type {const} */ (["old", "new"]).map((side) => {
      const { path, state, tried, valid } = data[side];
      const part = `${formatNumber(tried)} of ${counted(Math.max(valid, tried), "configuration")}`;
      return element("p", "quiet", `${side}: `, element("code", "", path), ` · ${state} · ${part}`);
    });
    const verdicts = /** @type {Verdict[]} */ (Object.keys(data.counts)).filter((verdict) => data.counts[verdict]);
    /** @param {string} name @param {Node | string} value */
    const figure = (name, value) => element("div", "", element("dt", "", name), element("dd", "", value));
    const tallies = verdicts.map((verdict) =>
      figure(this.words[verdict], element("span", `verdict ${verdict}`, formatNumber(data.counts[verdict]))),
    );
    const mean = element("span", "verdict", this.formatChange(data.speedup) || "nothing to compare");
    const figures =
      data.workloads.length === 1
        ? [figure("the winner", this.verdictCell(data.workloads[0]))]
        : [figure("mean of the winners", mean), ...tallies];
    const items = data.differences.slice(0, MOST_DIFFERENCES).map((difference) => element("li", "", difference));
    const others = data.differences.length - items.length;
    if (others) items.push(element("li", "quiet", `and ${formatNumber(others)} more`));
    const none = element("p", "quiet", "The stores show no difference in the problem, the device or the compiler.");
    byId("comparison-overview").replaceChildren(
      element("div", "", element("dl", "figures", ...figures), ...stores),
      element("div", "", element("h3", "", "What differs"), items.length ? element("ul", "", ...items) : none),
    );
  }

  /**
   * Each winner's configuration on a line, with the values that the other lacks in bold.
   * @param {ComparedWorkload} workload
   */
  winnersCell(workload) {
    const winners = [workload.old, workload.new];
    const lists = winners.map((winner) => (winner ? ComparisonView.assignments(winner.configuration) : []));
    const lines = winners.map((winner, i) => {
      const differs = (/** @type {string} */ word) => winners[1 - i] && !lists[1 - i].includes(word);
      const words = lists[i].flatMap((word) => [element(differs(word) ? "b" : "span", "", word), " "]);
      const remark = winner?.provisional ? "(provisional)" : "";
      return winner ? element("div", "", element("span", "side", i ? "new " : "old "), ...words, remark) : "";
    });
    return element("code", "", ...lines);
  }

  /** @param {ComparedWorkload} workload */
  oldWinnerCell({ old, verdict, common }) {
    if (!common.old_winner) return old && verdict !== "removed" ? "not tried" : "";
    return common.old_winner.speedup ? this.verdictCell(common.old_winner) : common.old_winner.status;
  }

  /** @param {ComparedWorkload} workload @param {string} name */
  figureCell(workload, name) {
    const measure = measureNamed(name) ?? timeMeasure;
    return [workload.old, workload.new].map((w) => formatMeasure(measure, w?.figures[name] ?? null) || "-").join(" → ");
  }

  /**
   * Regressions come first, since the table shows only a few rows at a time.
   * @param {(row: number) => void} onPick
   */
  workloadTable(onPick) {
    const isRegression = (/** @type {ComparedWorkload} */ { verdict }) => Number(["worse", "lost"].includes(verdict));
    const workloads = [...this.data.workloads].sort((a, b) => isRegression(b) - isRegression(a));
    const figures = Object.keys(workloads.flatMap((workload) => workload.new ?? workload.old ?? [])[0]?.figures ?? {});
    /** @param {ComparedWorkload} workload */
    const link = (workload) => {
      const row = workload.new?.row ?? workload.common.moves.new_row[0];
      if (row === undefined) return element("span", "", this.nameOf(workload));
      const button = element("button", "", this.nameOf(workload));
      button.addEventListener("click", () => onPick(row));
      return button;
    };
    /** @typedef {Parameters<typeof simpleTable<ComparedWorkload>>[1]} Columns */
    /** @type {Columns} */
    const figureColumns = figures.map((name) => [name, (workload) => this.figureCell(workload, name)]);
    /** @type {Columns} */
    const columns = [
      ["workload", link, "text"],
      ["change", (workload) => this.verdictCell(workload), "text"],
      ["noise", (workload) => formatShare(workload.noise ?? NaN)],
      [`old ${this.measure.name}`.replace(/ time_ms$/, ""), (w) => formatMeasure(this.measure, w.old?.value ?? null)],
      ["new", (workload) => formatMeasure(this.measure, workload.new?.value ?? null)],
      ...figureColumns,
      ["median of all", (workload) => this.formatChange(workload.common.quartiles[1])],
      ["old winner now", (workload) => this.oldWinnerCell(workload)],
      ["winners", (workload) => this.winnersCell(workload), "text"],
    ];
    return simpleTable(workloads, columns.slice(workloads.some((workload) => this.nameOf(workload)) ? 0 : 1));
  }

  showStatusChanges() {
    /** @type {Map<string, {workload: ComparedWorkload, change: StatusChange}[]>} */
    const groups = new Map();
    for (const workload of this.data.workloads)
      for (const change of workload.status_changes) {
        const title = `from ${change.old} to ${change.new}`;
        if (!groups.get(title)?.push({ workload, change })) groups.set(title, [{ workload, change }]);
      }
    const items = [...groups].map(([title, members]) => {
      const lines = members.slice(0, MOST_STATUS_EXAMPLES).map(({ workload, change }) => {
        const configuration = ComparisonView.assignments(change.configuration).join(" ");
        return [configuration, this.nameOf(workload)].filter(Boolean).join(" for ");
      });
      if (members.length > lines.length) lines.push(`and ${formatNumber(members.length - lines.length)} more`);
      const { change } = members[0];
      const count = element("b", change.new === "ok" ? "ok" : "failed", `${formatNumber(members.length)} ${title}`);
      const summary = element("summary", "", count, element("code", "", change.message));
      return element("details", "", summary, element("pre", "", lines.join("\n")));
    });
    items[0]?.setAttribute("open", "");
    byId("status-changes").hidden = !items.length;
    byId("status-changes-body").replaceChildren(...items);
  }

  /** @param {ComparedWorkload} workload */
  movesNote(workload) {
    const { counts, quartiles, moves } = workload.common;
    const [low, median, high] = quartiles.map((speedup) => this.formatChange(speedup));
    const tallies = /** @type {const} */ (["better", "worse", "same"]).map(
      (verdict) => `${formatNumber(counts[verdict])} ${this.words[verdict]}`,
    );
    const where = this.nameOf(workload) && ` for ${this.nameOf(workload)}`;
    return (
      `${counted(moves.old.length, "configuration")} ran in both${where}: ${tallies.join(", ")}. ` +
      `The median: ${median}; the middle half: ${low} to ${high}.`
    );
  }

  /**
   * Each configuration's change against its old value. The comparison lists the new sweep's workloads first, in order.
   * @param {number} model @param {number[]} choices one for each axis
   */
  draw(model, choices) {
    const workload = this.data.workloads[choices.reduce((index, choice, i) => index * axes[i].count + choice, model)];
    const plot = new Plot(byId("moves-chart"), { left: 84 });
    byId("moves-note").textContent = workload?.common.moves.old.length ? this.movesNote(workload) : "";
    if (!workload?.common.moves.old.length) return plot.nothing("No configuration here is ok in both.");

    const { old, speedup, verdict, old_row, new_row } = workload.common.moves;
    const [least, greatest] = [Math.min, Math.max].map((end) => old.reduce((a, b) => end(a, b)));
    const across = measureScale(this.measure, least, greatest, plot.width < 400 ? 3 : 6);
    const up = this.changeScale(speedup);
    plot.yAxis(up);
    plot.xAxis(across);
    plot.line(colour("ink"), [0, 1].map((share) => [plot.x(share), plot.y(up.at(1))]));
    const place = (/** @type {number} */ i) => [plot.x(across.at(old[i])), plot.y(up.at(speedup[i]))];
    const [size, fills] = [old.length > 2000 ? 2 : 5, { better: colour("best"), worse: colour("bad") }];
    plot.pen.globalAlpha = old.length > 2000 ? 0.4 : 1;
    verdict.forEach((kind, i) => {
      const [x, y] = place(i);
      plot.box(kind === "better" || kind === "worse" ? fills[kind] : plot.quiet, x - size / 2, y - size / 2, size, size);
    });
    plot.pen.globalAlpha = 1;

    const winners = [old_row.indexOf(workload.old?.row ?? -1), new_row.indexOf(workload.new?.row ?? -1)];
    const names = winners[0] === winners[1] ? ["winner of both"] : ["old winner", "new winner"];
    names.forEach((name, side) => {
      if (winners[side] < 0) return;
      const [[x, y], ink] = [place(winners[side]), colour(side ? "accent" : "note")];
      const onLeft = x > plot.x(0.5);
      plot.dot(ink, x, y, 5);
      plot.text(name, x + (onLeft ? -8 : 8), y + (side ? -9 : 9), onLeft ? "right" : "left", ink);
    });
    plot.tooltip((x, y) => {
      const distance = (/** @type {number} */ i) => Math.hypot(place(i)[0] - plot.x(x), place(i)[1] - plot.y(y));
      const i = old.reduce((nearest, _, other) => (distance(other) < distance(nearest) ? other : nearest), 0);
      const change = `was ${formatMeasure(this.measure, old[i])}, now ${this.formatChange(speedup[i])}`;
      return distance(i) < 20 ? `${change}\n${describe(parameters, new_row[i])}` : "";
    });
  }

  /**
   * Logarithmic and centred on no change, with the same round steps on both sides.
   * @param {number[]} speedups
   */
  changeScale(speedups) {
    const reach = speedups.reduce((most, speedup) => Math.max(most, speedup, 1 / speedup), 1.02) ** 1.1;
    const steps = reach < 2.5 ? evenTicks(1, reach, 4) : decadeTicks(1, reach, 4);
    const ticks = steps.flatMap((step) => (step > 1 ? [step, 1 / step] : 1));
    return { ...logScale(1 / reach, reach, (speedup) => this.formatChange(speedup)), ticks };
  }
}
