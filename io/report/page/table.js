// The table of results. Only the rows in sight exist as elements.

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {(row: number) => string} text
 * @property {(row: number) => number} key orders it; NaN comes last
 * @property {(row: number) => number} [number] what a filter compares, where the column has numbers
 * @property {(test: (text: string) => boolean) => (row: number) => boolean} [matcher] where it has a list of texts
 * @property {string} [meaning]
 */

const ROW_HEIGHT = 28; // as in the style sheet
const ROWS_IN_SIGHT = 15;
const LONGEST_TRACK = 8e6; // browsers cut elements that are much taller

/** @type {Record<string, (a: number, b: number) => boolean>} */
const COMPARISONS = {
  "=": (a, b) => a === b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

/**
 * @param {string} name @param {string[]} texts @param {number[]} indices for each row, into `texts`
 * @returns {Column}
 */
function listColumn(name, texts, indices, numeric = false) {
  const numbers = texts.map(Number);
  /** @type {number[]} */
  const places = [];
  const alphabetical = texts.map((_, i) => i).sort((a, b) => (texts[a] < texts[b] ? -1 : 1));
  alphabetical.forEach((index, place) => (places[index] = texts[index] ? place : NaN));
  return {
    name,
    text: (row) => texts[indices[row]],
    key: (row) => (numeric ? numbers : places)[indices[row]],
    number: numeric ? (row) => numbers[indices[row]] : undefined,
    matcher: (test) => {
      const passes = texts.map(test);
      return (row) => passes[indices[row]];
    },
  };
}

/** @param {Measure} measure @returns {Column} */
function measureColumn(measure) {
  const number = (/** @type {number} */ row) => measure.values[row] ?? NaN;
  const text = (/** @type {number} */ row) => formatMeasure(measure, measure.values[row]);
  return { name: measure.name, meaning: measure.meaning, text, key: number, number };
}

/** @returns {Column[]} */
function resultColumns() {
  const objectives = sweep.summary.objectives.flatMap(({ name }) => measureNamed(name) ?? []);
  const leading = new Set([...objectives, timeMeasure, ...sweep.measures.filter((measure) => measure.metric)]);
  const messages = sweep.messages.some(Boolean) ? [listColumn("message", sweep.messages, sweep.rows.message)] : [];
  return [
    { name: "row", meaning: "its index in the store", text: String, key: Number, number: Number },
    listColumn("status", statusNames, sweep.rows.status),
    ...[...leading].map(measureColumn),
    ...parameters.map((p) => listColumn(p.name, p.labels, p.choices, p.numeric)),
    ...sweep.measures.filter((measure) => !leading.has(measure)).map(measureColumn),
    ...messages,
  ];
}

/**
 * The words of a filter that select one value.
 * @param {string} name @param {string} value
 */
function filterTerm(name, value) {
  return `${name}=${/^[^\s"<>=!]+$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`}`;
}

/**
 * A test for each word of a filter: a comparison with a column, or else text to find in a value, status or message.
 * @param {string} filter @param {Column[]} columns
 * @returns {((row: number) => boolean)[]}
 */
function parseFilter(filter, columns) {
  const words = filter.matchAll(/(?:([^\s"<>=!]+)\s*([<>=!]=|[<>=])\s*)?(?:"((?:[^"]|"")*)"|(\S+))/g);
  return [...words].map(([whole, name, operator, quoted, bare]) => {
    const value = quoted?.replaceAll('""', '"') ?? bare;
    const column = columns.find((candidate) => candidate.name === name);
    const compare = COMPARISONS[operator];
    const { number, matcher } = column ?? {};
    if (number) return (row) => compare(number(row), Number(value));
    if (matcher) return matcher((text) => compare(Number(text > value), Number(text < value)));
    const sought = (name ? whole : value).toLowerCase();
    const finders = columns.flatMap((c) => c.matcher?.((text) => text.toLowerCase().includes(sought)) ?? []);
    return (row) => finders.some((finds) => finds(row));
  });
}

class ResultTable {
  constructor() {
    this.columns = resultColumns();
    this.filter = /** @type {HTMLInputElement} */ (byId("filter"));
    this.table = /** @type {HTMLTableElement} */ (byId("results"));
    this.sortedBy = /** @type {Column} */ (this.columns.find((column) => column.name === objectiveMeasure.name));
    this.descending = sweep.summary.objective.direction === "maximize";
    /** @type {Uint32Array} all rows of the view, in the table's order */
    this.sorted = new Uint32Array();
    /** @type {Uint32Array} those that pass the filter */
    this.shown = this.sorted;
    this.chosen = -1;

    this.headings = this.columns.map((column) => this.heading(column));
    this.table.tHead?.append(element("tr", "", ...this.headings));
    const example = parameters.slice(0, 1).map((parameter) => filterTerm(parameter.name, parameter.labels[0]));
    this.filter.placeholder = [...example, "time_ms<5", "status=ok"].join(" ");
    this.filter.addEventListener("input", () => this.applyFilter());
    byId("viewport").addEventListener("scroll", () => this.paint());
    byId("viewport").addEventListener("keydown", (event) => this.step(event));
  }

  /** @param {Column} column */
  heading(column) {
    const button = element("button", "", column.name);
    button.title = column.meaning ?? "";
    button.addEventListener("click", () => {
      this.descending = column === this.sortedBy && !this.descending;
      this.sortedBy = column;
      this.show(this.sorted);
    });
    return element("th", column.number ? "" : "text", button);
  }

  /**
   * Equal rows keep their order, so that sorting by one column and then by another sorts by both.
   * @param {Uint32Array} rows
   */
  show(rows) {
    const keys = new Float64Array(rowCount);
    for (const row of rows) {
      const key = this.sortedBy.key(row);
      keys[row] = Number.isNaN(key) ? Number.MAX_VALUE : this.descending ? -key : key;
    }
    this.sorted = rows.slice().sort((a, b) => keys[a] - keys[b]);
    this.headings.forEach((heading, i) => {
      heading.ariaSort = this.columns[i] !== this.sortedBy ? null : this.descending ? "descending" : "ascending";
    });
    this.applyFilter();
  }

  /** @param {string} filter */
  pick(filter) {
    this.filter.value = filter;
    this.applyFilter();
    byId("viewport").scrollIntoView({ block: "center" });
  }

  applyFilter() {
    const tests = parseFilter(this.filter.value, this.columns);
    this.shown = this.sorted.filter((row) => tests.every((test) => test(row)));
    byId("shown").textContent = `${formatNumber(this.shown.length)} of ${formatNumber(this.sorted.length)}`;
    this.table.ariaRowCount = String(this.shown.length + 1);
    byId("track").style.height = `${Math.min(LONGEST_TRACK, (this.shown.length + 2) * ROW_HEIGHT)}px`;
    byId("viewport").scrollTop = 0;
    this.choose(-1);
  }

  /** The position of the first row in sight, and how far the track scrolls for each row. */
  window() {
    const { scrollTop, scrollHeight, clientHeight } = byId("viewport");
    const hidden = Math.max(0, this.shown.length - ROWS_IN_SIGHT);
    const pitch = Math.max(1, scrollHeight - clientHeight) / Math.max(1, hidden);
    return { first: Math.min(hidden, Math.round(scrollTop / pitch)), pitch };
  }

  paint() {
    const { first } = this.window();
    const lines = Array.from(this.shown.subarray(first, first + ROWS_IN_SIGHT), (row, i) => {
      const cells = this.columns.map((column) => element("td", column.number ? "" : "text", column.text(row)));
      cells[1].classList.add(isOk(row) ? "ok" : "failed");
      const line = element("tr", "", ...cells);
      line.ariaRowIndex = String(first + i + 2);
      line.ariaCurrent = String(first + i === this.chosen);
      line.addEventListener("click", () => this.choose(first + i));
      return line;
    });
    this.table.tBodies[0].replaceChildren(...lines);
  }

  /**
   * Shows a row in full below the table.
   * @param {number} position among those shown; -1 for none
   */
  choose(position) {
    this.chosen = position;
    const row = this.shown[position];
    const message = sweep.messages[sweep.rows.message[row]];
    const details = position < 0 ? [] : [configurationBlock(row), message && element("pre", "command", message)];
    byId("chosen").replaceChildren(...details);
    this.paint();
  }

  /**
   * The arrow keys move the choice.
   * @param {KeyboardEvent} event
   */
  step(event) {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!direction || !this.shown.length) return;
    event.preventDefault();
    const { first, pitch } = this.window();
    const inSight = this.chosen >= first && this.chosen < first + ROWS_IN_SIGHT;
    const position = inSight ? Math.max(0, Math.min(this.shown.length - 1, this.chosen + direction)) : first;
    byId("viewport").scrollTop = pitch * Math.max(position - ROWS_IN_SIGHT + 1, Math.min(first, position));
    this.choose(position);
  }
}
