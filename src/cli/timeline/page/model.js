// Reads what trace_page.cpp has written into flat arrays, which stay quick with millions of entries.
"use strict";

const Kind = {kernel: 1, transfer: 2, marker: 3, build: 4, wait: 5, overhead: 6};
const Flag = {command: 1, blocking: 2, failed: 4, callCutShort: 8, runCutShort: 16, estimated: 32};

/** The first position below `count` for which `isPast` holds. It must hold for all later ones too. */
function firstWhere(count, isPast, low = 0) {
  for (let high = count; low < high;) {
    const middle = (low + high) >>> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** One of the two intervals that each entry may have: its call on a thread, or its run in a queue. */
class Side {
  constructor(count) {
    this.begin = new Float64Array(count);
    this.end = new Float64Array(count);
    this.lane = new Int32Array(count).fill(-1);
  }

  has(entry) { return this.lane[entry] >= 0; }
}

/** Entries that follow each other on one line. `busy` sums the lengths of those before each. */
class Lane {
  constructor(side, entries) {
    this.side = side;
    this.entries = entries;
    this.busy = new Float64Array(entries.length + 1);
    entries.forEach((entry, i) => { this.busy[i + 1] = this.busy[i] + side.end[entry] - side.begin[entry]; });
  }

  firstEndingAfter(time, from = 0) {
    return firstWhere(this.entries.length, i => this.side.end[this.entries[i]] > time, from);
  }
}

class Model {
  constructor() {
    const parse = element => JSON.parse(element.textContent);
    this.summary = parse(document.querySelector("script.summary"));
    this.count = [...document.querySelectorAll("script.process")].reduce((sum, one) => sum + parse(one).count, 0);
    this.labels = [{name: "", call: "", site: ""}];
    this.details = [];
    this.label = new Int32Array(this.count);
    this.detail = new Int32Array(this.count);
    this.flags = new Uint8Array(this.count);
    this.calls = new Side(this.count);
    this.runs = new Side(this.count);
    // Each entry has a linked list of what it waited for.
    this.lastArrow = new Int32Array(this.count).fill(-1);
    this.arrows = [];
    this.processes = [];
    this.lanes = [];
    this.end = 1;

    let reader = {first: 0, index: 0, times: [0, 0], rows: []};
    for (const element of document.querySelectorAll("script.block, script.process")) {
      const data = parse(element);
      element.remove();
      if (element.className === "block") {
        this.readBlock(data, reader);
      } else {
        const rows = data.rows.map((row, i) => ({...row, lanes: this.layOut(row.isQueue, reader.rows[i])}));
        this.processes.push({title: data.title, rows: rows.sort((a, b) => a.order - b.order)});
        reader = {first: reader.first + data.count, index: 0, times: [0, 0], rows: []};
      }
    }
  }

  readBlock({labels, details, numbers, arrows}, reader) {
    const [firstLabel, firstDetail] = [this.labels.length, this.details.length];
    for (const [name, call, site, kind] of labels) this.labels.push({name, call, site, kind});
    for (const detail of details) this.details.push(detail);
    const sides = [this.calls, this.runs];
    for (let at = 0; at < numbers.length;) {
      const entry = reader.first + (reader.index += numbers[at++]);
      this.label[entry] = firstLabel + numbers[at++];
      this.detail[entry] = firstDetail + numbers[at++];
      this.flags[entry] = numbers[at++];
      for (let i = 0; i < sides.length; ++i) {
        const row = numbers[at++];
        if (row < 0) continue;
        (reader.rows[row] ??= []).push(entry);
        sides[i].begin[entry] = reader.times[i] += numbers[at++];
        sides[i].end[entry] = reader.times[i] + Math.max(numbers[at++], 1);
        this.end = Math.max(this.end, sides[i].end[entry]);
      }
    }
    for (let at = 0; at < arrows.length; at += 2) {
      const to = reader.first + arrows[at + 1];
      this.lastArrow[to] = this.arrows.push(reader.first + arrows[at], this.lastArrow[to]) - 2;
    }
  }

  /** Deals a row's entries to lanes so that none overlap, but for the small error of a device's clock. */
  layOut(isQueue, entries) {
    const mostLanes = 32;
    const side = isQueue ? this.runs : this.calls;
    const {begin, end} = side;
    const lanes = [];
    for (const entry of entries.sort((a, b) => begin[a] - begin[b])) {
      const limit = begin[entry] + (isQueue ? Math.min(2000, (end[entry] - begin[entry]) / 2) : 0);
      let i = 0;
      while (i < lanes.length && i < mostLanes - 1 && end[lanes[i].at(-1)] > limit) ++i;
      (lanes[i] ??= []).push(entry);
      side.lane[entry] = this.lanes.length + i;
    }
    const made = lanes.map(lane => new Lane(side, Int32Array.from(lane)));
    this.lanes.push(...made);
    return made;
  }

  labelOf(entry) { return this.labels[this.label[entry]]; }
  /** The side that says what the entry cost. */
  mainSideOf(entry) { return this.runs.has(entry) ? this.runs : this.calls; }

  awaitedBy(entry) {
    const awaited = [];
    for (let at = this.lastArrow[entry]; at >= 0; at = this.arrows[at + 1]) awaited.push(this.arrows[at]);
    return awaited;
  }

  /** Gives the entries whose name, call or site holds the text, and lets each lane know its own. */
  search(text) {
    const wanted = text.toLowerCase();
    const isMatch = this.labels.map(({name, call, site}) => `${name}\n${call}\n${site}`.toLowerCase().includes(wanted));
    const matches = entry => isMatch[this.label[entry]];
    for (const lane of this.lanes) lane.found = text ? new Lane(lane.side, lane.entries.filter(matches)) : null;
    const found = [];
    for (let entry = 0; text && entry < this.count; ++entry) {
      if (matches(entry) && this.mainSideOf(entry).has(entry)) found.push(entry);
    }
    return found;
  }
}
