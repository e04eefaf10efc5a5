// The trade-off between several objectives: the front, among the other results.

const MOST_LISTED_MEMBERS = 200;

/**
 * A scale over some values. It is logarithmic if their range is wide, and 0 then has a place of its own at the start.
 * @param {Measure} measure @param {number[]} values
 * @returns {Scale}
 */
function scaleWithZero(measure, values) {
  const [least, greatest] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const smallest = values.reduce((a, b) => (b > 0 ? Math.min(a, b) : a), greatest);
  if (least !== 0 || greatest <= 10 * smallest) return measureScale(measure, least, greatest);
  const [scale, zero, gap] = [measureScale(measure, smallest, greatest), 0.04, 0.12];
  return {
    ...scale,
    at: (value) => (value ? gap + (1 - gap) * scale.at(value) : zero),
    value: (share) => (share < gap ? 0 : scale.value((share - gap) / (1 - gap))),
    ticks: [0, ...scale.ticks],
  };
}

/** One objective, as the front judges it. */
class FrontAxis {
  /** @param {Objective} objective */
  constructor({ name, direction, figure }) {
    const measure = /** @type {Measure} */ (measureNamed(name));
    this.name = name;
    this.title = { value: name, worst: `worst ${name}`, mean_gain: `mean gain in ${name}` }[figure];
    this.maximize = figure === "mean_gain" || direction === "maximize";
    // With several cases a figure is of a whole configuration, so no row has one.
    this.measure = figure === "value" ? measure : { ...measure, metric: figure === "mean_gain", values: [] };
  }

  /** @param {Member} member */
  of(member) {
    return member.objectives[this.name];
  }

  /** @param {Member} member */
  label(member) {
    return formatMeasure(this.measure, this.of(member));
  }
}

class FrontPanel {
  constructor() {
    this.axes = sweep.summary.objectives.map((objective) => new FrontAxis(objective));
    const titles = this.axes.length > 2 ? this.axes.map((axis) => axis.title) : [];
    this.selects = ["x", "y"].map((name) => addSelect(byId("front-controls"), name, titles, () => this.draw()));
    this.selects[1].selectedIndex = 1;
    /** @type {Member[]} */
    this.members = [];
    this.rows = new Uint32Array();
    /** @type {Member | undefined} */
    this.chosen = undefined;
  }

  /** @param {View} view */
  show({ winner, rows }) {
    const searchOf = (/** @type {Located} */ place) => JSON.stringify([place.device, place.workload]);
    this.members = winner ? sweep.summary.front.filter((member) => searchOf(member) === searchOf(winner)) : [];
    this.rows = rows;
    byId("front").hidden = !this.members.length;
    if (!this.members.length) return;
    const confirmed = this.members.filter((member) => member.confirmed).length;
    byId("front-note").textContent =
      `${counted(this.members.length, "configuration")} that no other beats by every objective. ` +
      `A playoff has confirmed ${confirmed === this.members.length ? "all" : confirmed || "none"}` +
      `${confirmed < this.members.length ? "; the rest are rings" : ""}. Click one for its command.`;
    byId("front-table").replaceChildren(this.table());
    this.choose(this.members[0]);
  }

  table() {
    const stride = Math.ceil(this.members.length / MOST_LISTED_MEMBERS);
    const listed = this.members.filter((member, i) => member.confirmed || i % stride === 0);
    const varying = parameters.filter((p) => listed.some(({ row }) => p.choices[row] !== p.choices[listed[0].row]));
    /** @param {Member} member */
    const choices = (member) => {
      const button = element("button", "", element("code", "", describe(varying, member.row) || "the winner"));
      button.addEventListener("click", () => this.choose(member));
      return element("span", "", button, member.confirmed ? "" : element("span", "quiet", " unconfirmed"));
    };
    /** @type {[string, (member: Member) => string][]} */
    const figures = this.axes.map((axis) => [axis.title, (member) => axis.label(member)]);
    return simpleTable(listed, [...figures, ["differs in", choices, "text"]]);
  }

  /** @param {Member} member */
  choose(member) {
    this.chosen = member;
    byId("front-chosen").replaceChildren(configurationBlock(member.row));
    this.draw();
  }

  /** @param {Plot} plot @param {number[][]} spots */
  drawOthers(plot, spots) {
    const [fill, size] = [colour("accent"), spots.length > 2000 ? 2 : 4];
    plot.pen.globalAlpha = Math.max(0.16, Math.min(0.6, 20 / Math.sqrt(spots.length)));
    for (const [x, y] of spots) plot.box(fill, x - size / 2, y - size / 2, size, size);
    plot.pen.globalAlpha = 1;
  }

  /** @param {Plot} plot @param {number[][]} spots one for each member */
  drawMembers(plot, spots) {
    const [best, card, note] = ["best", "card", "note"].map(colour);
    // Seen along two of three objectives, a front is no staircase.
    if (this.axes.length === 2) plot.line(best, spots.flatMap(([x, y], i) => [[x, y], [spots[i + 1]?.[0] ?? x, y]]), 1.5);
    this.members.forEach((member, i) => {
      const [x, y] = spots[i];
      if (member === this.chosen) plot.dot(note, x, y, 7);
      plot.dot(best, x, y, 4.5);
      if (!member.confirmed) plot.dot(card, x, y, 2.8);
    });
  }

  draw() {
    if (!this.members.length) return;
    const shown = this.selects.map((select, i) => this.axes[select.length ? select.selectedIndex : i]);
    const members = this.members.map((member) => shown.map((axis) => axis.of(member)));
    const stride = Math.ceil(this.rows.length / 20000); // more dots add no detail
    const others = [...this.rows.filter((row, i) => i % stride === 0 && isOk(row))]
      .map((row) => shown.map((axis) => axis.measure.values[row] ?? NaN))
      .filter((values) => values.every(Number.isFinite));
    const [across, up] = shown.map((axis, i) => scaleWithZero(axis.measure, [...members, ...others].map((v) => v[i])));

    const plot = new Plot(byId("front-plot"), { top: 26, bottom: 42 });
    const [xTitle, yTitle] = shown.map((axis) => `${axis.title} (${axis.maximize ? "more" : "less"} is better)`);
    plot.xAxis(across);
    plot.yAxis(up);
    plot.text(xTitle, plot.x(0.5), plot.y(0) + 34);
    plot.text(yTitle, 0, 10, "left");
    const spotOf = (/** @type {number[]} */ [x, y]) => [plot.x(across.at(x)), plot.y(up.at(y))];
    const spots = members.map(spotOf);
    this.drawOthers(plot, others.map(spotOf));
    this.drawMembers(plot, spots);

    /** @param {number} x @param {number} y */
    const memberAt = (x, y) => {
      const distances = spots.map((spot) => Math.hypot(spot[0] - plot.x(x), spot[1] - plot.y(y)));
      return this.members[distances.indexOf(distances.reduce((a, b) => Math.min(a, b), 24))];
    };
    plot.tooltip((x, y) => {
      const member = memberAt(x, y);
      if (!member) return "";
      const figures = this.axes.map((axis) => `${axis.title} ${axis.label(member)}`);
      return [...figures, describe(parameters, member.row)].join("\n");
    });
    plot.canvas.onclick = (event) => {
      const place = plot.locate(event);
      const member = place && memberAt(place.x, place.y);
      if (member) this.choose(member);
    };
  }
}
