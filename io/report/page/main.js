// Connects the selectors to the parts of the page.

class Page {
  constructor() {
    const update = () => this.update();
    const selectors = byId("selectors");
    this.measures = [...new Set([objectiveMeasure, timeMeasure])];
    this.device = addSelect(selectors, "Device", sweep.devices.map((device) => device.model), update);
    this.workload = axes.map((axis) => addSelect(selectors, axis.name, axis.labels.slice(0, axis.count), update));
    this.measure = addSelect(selectors, "Plot", this.measures.map((measure) => measure.name), update);

    const clocks = [...(measureNamed("finished_s") ? ["time"] : []), "results", "log results"];
    this.clock = addSelect(byId("history-controls"), "against", clocks, () => this.drawHistory());
    if (sweep.summary.replayed) this.clock.value = "log results";

    this.pairable = parameters.filter((parameter) => parameter.count > 1);
    const names = this.pairable.map((parameter) => parameter.name);
    this.pair = ["x", "y"].map((name) => addSelect(byId("pair-controls"), name, names, () => this.drawPair()));
    byId("pair").hidden = names.length < 2;

    this.table = new ResultTable();
    this.front = new FrontPanel();
    this.ranks = tallyRanks();
    this.comparison = sweep.comparison && new ComparisonView(sweep.comparison, (row) => this.pick(row));
    if (sweep.summary.best.length) this.select(sweep.summary.best[0].row);
    this.view = this.selectedView();
    this.effects = findEffects(this.view);
    // The map starts with the strongest parameters, switches last: two of those would make only four cells.
    const strongest = this.effects.map((effect) => effect.parameter);
    strongest.sort((a, b) => Number(a.count < 3) - Number(b.count < 3));
    strongest.slice(0, 2).forEach((parameter, i) => (this.pair[i].value = parameter.name));
  }

  /**
   * Sets the selectors to the device and workload of a row.
   * @param {number} row
   */
  select(row) {
    this.device.selectedIndex = sweep.rows.model[row];
    this.workload.forEach((select, i) => (select.selectedIndex = axes[i].choices[row]));
  }

  /** @param {number} row */
  pick(row) {
    this.select(row);
    this.update();
  }

  selectedView() {
    const workload = this.workload.map((select) => select.selectedIndex);
    return makeView(this.device.selectedIndex, workload, this.measures[this.measure.selectedIndex]);
  }

  update() {
    this.view = this.selectedView();
    this.effects = findEffects(this.view);
    this.show();
  }

  show() {
    showWinner(this.view.winner);
    this.front.show(this.view);
    this.table.show(this.view.rows);
    this.draw();
  }

  drawHistory() {
    drawHistory(this.view, this.clock.value);
  }

  drawPair() {
    const [across, up] = this.pair.map((select) => this.pairable[select.selectedIndex]);
    if (this.pairable.length > 1) drawHeatMap(this.view, across, up, (filter) => this.table.pick(filter));
  }

  draw() {
    this.comparison?.draw(this.device.selectedIndex, this.workload.map((select) => select.selectedIndex));
    drawEffects(this.view, this.effects);
    this.front.draw();
    drawDistribution(this.view);
    this.drawHistory();
    this.drawPair();
    drawRanks(this.ranks);
  }
}

const page = new Page();
showHeader();
showAllWinners((row) => page.pick(row));
showFailures();
showRuns();
page.show();
addEventListener("resize", () => page.draw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => page.draw());
