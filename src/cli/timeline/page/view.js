// Draws the visible part of the model. The work depends on the pixels, and hardly on the number of entries.

const Size = {names: 210, margin: 12, axis: 24, title: 22, lane: 22, gap: 5};
const kernelColours = ["#2f6fd0", "#1d8a63", "#0f8499", "#5a62d6", "#b8467f", "#5c8a1e", "#2a5599", "#c2453d"];
const colours = {
  [Kind.transfer]: "#c9730a", [Kind.marker]: "#7d8590", [Kind.build]: "#8a56c2", [Kind.wait]: "#7d8590",
  [Kind.overhead]: "#9a8f7a",
};

/** With a `step`, the text has just the digits that tell times so far apart. */
function timeText(nanoseconds, step) {
  const [unit, name] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([one]) => nanoseconds >= one) ?? [1, "ns"];
  const digits = Math.ceil(Math.log10(unit / (step ?? Math.max(nanoseconds, 1) / 100)) - 1e-9);
  return `${(nanoseconds / unit).toFixed(unit === 1 ? 0 : Math.max(digits, 0))} ${name}`;
}

class View {
  constructor(model, canvas, scroller) {
    Object.assign(this, {model, canvas, scroller, pen: canvas.getContext("2d"), selected: -1, hovered: -1});
    this.from = 0;
    this.to = model.end;
    const kernels = new Map();
    for (const label of model.labels) {
      if (label.kind === Kind.kernel && !kernels.has(label.name))
        kernels.set(label.name, kernelColours[kernels.size % kernelColours.length]);
      label.colour = colours[label.kind] ?? kernels.get(label.name);
    }
    let top = Size.axis;
    for (const process of model.processes) {
      process.top = top;
      top += Size.title;
      for (const row of process.rows) {
        row.top = top;
        row.lanes.forEach((lane, i) => { lane.top = top + Size.gap + i * Size.lane; });
        top += row.height = row.lanes.length * Size.lane + 2 * Size.gap;
      }
    }
    this.height = top;
  }

  get scale() { return Math.max(this.scroller.clientWidth - Size.names - Size.margin, 1) / (this.to - this.from); }
  xOf(time) { return Size.names + (time - this.from) * this.scale; }
  timeAt(x) { return this.from + (x - Size.names) / this.scale; }

  show(from, length) {
    length = Math.min(Math.max(length, 100), this.model.end);
    this.from = Math.min(Math.max(from, 0), this.model.end - length);
    this.to = this.from + length;
  }

  /** The time at `x` stays where it is. */
  zoom(factor, x = (Size.names + this.scroller.clientWidth) / 2) {
    const time = this.timeAt(Math.max(x, Size.names));
    const length = this.to - this.from;
    const ratio = Math.max(length / factor, 100) / length;
    this.show(time - (time - this.from) * ratio, length * ratio);
  }

  zoomTo(entry, side) {
    const length = Math.max(side.end[entry] - side.begin[entry], 500);
    this.show(side.begin[entry] - 2 * length, 5 * length);
    const top = this.model.lanes[side.lane[entry]].top - this.scroller.scrollTop;
    if (top < Size.axis || top + Size.lane > this.scroller.clientHeight)
      this.scroller.scrollTop += top - this.scroller.clientHeight / 2;
  }

  /** The entry at that point of the canvas, or within two pixels of it, with its side. */
  hit(x, y) {
    const top = y + this.scroller.scrollTop;
    const lane = this.model.lanes.find(one => top >= one.top && top < one.top + Size.lane);
    if (!lane || x < Size.names || y < Size.axis) return null;
    for (const reach of [0, 2]) {
      const entry = lane.entries[lane.firstEndingAfter(this.timeAt(x - reach))];
      if (lane.side.begin[entry] <= this.timeAt(x + reach)) return {entry, side: lane.side};
    }
    return null;
  }

  draw() {
    const {pen, canvas, scroller, model} = this;
    const [width, height] = [scroller.clientWidth, scroller.clientHeight];
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
    const style = getComputedStyle(canvas);
    this.colour = name => style.getPropertyValue(`--${name}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const isVisible = (top, size) => top + size > scroller.scrollTop && top < scroller.scrollTop + height;

    this.drawAxis(width, height);
    pen.rect(0, Size.axis, width, height);
    pen.clip();
    pen.translate(0, -scroller.scrollTop);
    for (const process of model.processes) this.drawNames(process, width, isVisible);
    pen.beginPath();
    pen.rect(Size.names, 0, width, this.height);
    pen.clip();
    const shown = [];
    for (const lane of model.lanes.filter(one => isVisible(one.top, Size.lane))) {
      this.drawLane(lane, lane.top, lane.found ? 0.18 : 1, lane.found ? [] : shown);
      if (lane.found) this.drawLane(lane.found, lane.top, 1, shown);
    }
    this.drawLinks(new Set(shown));
  }

  drawAxis(width, height) {
    const {pen} = this;
    const least = 130 / this.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max([1, 2, 5, 10].map(factor => factor * power).find(one => one >= least), 1);
    for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) {
      const x = Math.round(this.xOf(time));
      pen.fillStyle = this.colour("line");
      pen.fillRect(x, 6, 1, height);
      pen.fillStyle = this.colour("faint");
      const text = time === 0 ? "0" : timeText(time, step);
      if (x + 5 + pen.measureText(text).width < width) pen.fillText(text, x + 5, Size.axis / 2 + 1);
    }
  }

  drawNames(process, width, isVisible) {
    const {pen} = this;
    pen.fillStyle = this.colour("band");
    pen.fillRect(0, process.top, width, Size.title);
    pen.fillStyle = this.colour("faint");
    pen.fillText(process.title, 14, process.top + Size.title / 2 + 1);
    for (const row of process.rows.filter(one => isVisible(one.top, one.height))) {
      pen.fillStyle = this.colour("line");
      pen.fillRect(0, row.top, width, 1);
      pen.fillStyle = this.colour("ink");
      pen.fillText(this.fitted(row.name, Size.names - 22), 14, row.lanes[0].top + Size.lane / 2 + 1);
    }
  }

  fitted(text, width) {
    const isTooWide = part => this.pen.measureText(part).width > width;
    if (text.length < width && !isTooWide(text)) return text;
    const length = firstWhere(Math.min(text.length, width), i => isTooWide(`${text.slice(0, i + 1)}…`));
    return length < 2 ? "" : `${text.slice(0, length)}…`;
  }

  /** Entries that share a pixel become one line, which is the stronger the more of its time they fill. */
  drawLane(lane, top, strength, shown) {
    const {pen, model, scale, from, to} = this;
    const {entries, side, busy} = lane;
    const xOf = time => Size.names + (time - from) * scale;
    for (let i = lane.firstEndingAfter(from); i < entries.length && side.begin[entries[i]] < to;) {
      const entry = entries[i];
      const label = model.labelOf(entry);
      const isCall = side === model.calls && (model.flags[entry] & Flag.command) !== 0;
      const left = xOf(Math.max(side.begin[entry], from));
      const width = xOf(Math.min(side.end[entry], to)) - left;
      pen.fillStyle = isCall && model.flags[entry] & Flag.blocking ? colours[Kind.wait] : label.colour;
      shown.push(entry);
      if (width < 1) {
        const next = Math.max(lane.firstEndingAfter(from + (Math.floor(left) + 1 - Size.names) / scale, i), i + 1);
        pen.globalAlpha = strength * Math.min(0.5 + (busy[next] - busy[i]) * scale / 2, 1);
        pen.fillRect(Math.floor(left), top + 1, 1, Size.lane - 2);
        i = next;
        continue;
      }
      pen.globalAlpha = strength * (isCall ? 0.8 : model.flags[entry] & Flag.estimated ? 0.65 : 1);
      pen.fillRect(left, top + 1, width > 4 ? width - 1 : width, Size.lane - 2);
      if (width > 26) {
        pen.fillStyle = strength < 1 ? this.colour("ink") : "#fff";
        pen.globalAlpha = strength < 1 ? 0.45 : 1;
        const name = isCall ? label.call : label.name;
        const text = pen.measureText(name).width > width - 9 ? name.replace(/^(clEnqueue|making machine )/, "") : name;
        pen.fillText(this.fitted(text, width - 9), left + 4, top + Size.lane / 2 + 1);
      }
      ++i;
    }
    pen.globalAlpha = 1;
  }

  /** Too many arrows would hide the bars, so then only the selected and the hovered entry have theirs. */
  drawLinks(shown) {
    const {pen, model} = this;
    const {calls, runs} = model;
    const point = (side, entry, edge) =>
      [this.xOf(side[edge][entry]), model.lanes[side.lane[entry]].top + Size.lane / 2];
    const drawDependencies = entry => {
      const isWait = model.labelOf(entry).kind === Kind.wait;
      if (!isWait && !runs.has(entry)) return;
      const target = isWait ? point(calls, entry, "end") : point(runs, entry, "begin");
      // What had ended before a wait began did not hold it up.
      const matters = one => runs.has(one) && !(isWait && runs.end[one] < calls.begin[entry]);
      for (const awaited of model.awaitedBy(entry).filter(matters).slice(0, 100))
        this.drawArrow(point(runs, awaited, "end"), target);
    };
    pen.strokeStyle = pen.fillStyle = this.colour("ink");
    pen.globalAlpha = 0.6;
    if (shown.size <= 200) shown.forEach(drawDependencies);
    pen.globalAlpha = 1;
    for (const entry of [this.selected, this.hovered].filter(one => one >= 0)) {
      drawDependencies(entry);
      pen.setLineDash([4, 3]);
      if (calls.has(entry) && runs.has(entry))
        this.drawArrow(point(calls, entry, "begin"), point(runs, entry, "begin"));
      pen.setLineDash([]);
      for (const side of [calls, runs].filter(one => one.has(entry))) {
        const [left, right] = [side.begin, side.end].map(times => this.clamped(this.xOf(times[entry])));
        pen.strokeRect(left, model.lanes[side.lane[entry]].top + 0.5, Math.max(right - left, 1), Size.lane - 1);
      }
    }
  }

  /** A canvas fails on coordinates that are very far outside it. */
  clamped(x) { return Math.min(Math.max(x, -2000), this.scroller.clientWidth + 2000); }

  drawArrow([fromX, fromY], [toX, toY]) {
    const {pen} = this;
    [fromX, toX] = [fromX, toX].map(x => this.clamped(x));
    const bend = Math.min(Math.max((toX - fromX) / 2, 14), 60);
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    if (fromY === toY) pen.lineTo(toX, toY);
    else pen.bezierCurveTo(fromX + bend, fromY, toX - bend, toY, toX, toY);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(toX, toY);
    pen.lineTo(toX - 6, toY - 3.5);
    pen.lineTo(toX - 6, toY + 3.5);
    pen.fill();
  }
}
