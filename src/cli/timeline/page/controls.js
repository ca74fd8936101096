// Connects the page's elements to the view. The program's texts reach the page only through `textContent`.

const byId = id => document.getElementById(id);
const model = new Model();
const view = new View(model, byId("canvas"), byId("scroller"));
let matches = [];
let currentMatch = -1;
let isDrawDue = false;

function append(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}));
}

function redraw() {
  byId("range").textContent = `${timeText(view.to - view.from)} of ${timeText(model.end)}`;
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    view.draw();
  });
}

function describe(entry) {
  const {calls, runs} = model;
  const {name, call, site} = model.labelOf(entry);
  const flags = model.flags[entry];
  const lengthOf = (side, cutShort) =>
    (flags & cutShort ? "unfinished after " : "") + timeText(side.end[entry] - side.begin[entry]);
  const parts = [name, model.details[model.detail[entry]], flags & Flag.failed ? "failed" : ""];
  if (runs.has(entry)) {
    const delay = `, ${timeText(Math.max(runs.begin[entry] - calls.begin[entry], 0))} after its call`;
    const doubt = flags & Flag.estimated ? "an estimated " : "";
    parts.push(`${doubt}${lengthOf(runs, Flag.runCutShort)} on the device${calls.has(entry) ? delay : ""}`);
  }
  const isNamedAfterCall = !runs.has(entry) && name.split(":")[0] === call;
  if (calls.has(entry)) parts.push(lengthOf(calls, Flag.callCutShort) + (isNamedAfterCall ? "" : ` in ${call}`));
  return [...parts, site].filter(Boolean);
}

function select(entry) {
  view.selected = entry;
  byId("selection").textContent = entry < 0 ? "Nothing is selected." : describe(entry).join(" · ");
  redraw();
}

function showMatches() {
  const count = matches.length.toLocaleString("en");
  const text = currentMatch < 0 ? `${count} found` : `${(currentMatch + 1).toLocaleString("en")} of ${count}`;
  byId("matches").textContent = byId("search").value && text;
  byId("previous").disabled = byId("next").disabled = matches.length === 0;
  redraw();
}

function search() {
  matches = model.search(byId("search").value);
  currentMatch = -1;
  showMatches();
}

function goToMatch(step) {
  if (matches.length === 0) return;
  currentMatch = (Math.max(currentMatch + step, -1) + matches.length) % matches.length;
  const entry = matches[currentMatch];
  view.zoomTo(entry, model.mainSideOf(entry));
  select(entry);
  showMatches();
}

function showSummary({command, title, sections, notes, advice}) {
  document.title = byId("command").textContent = command;
  byId("title").textContent = title;
  for (const section of sections) {
    const heading = append(byId("table"), "tr");
    for (const text of [section.title, "calls", "total", "mean", "share", "called at"]) append(heading, "th", text);
    for (const [keyword, name, ...cells] of section.rows) {
      const row = append(byId("table"), "tr");
      append(append(row, "td"), "button", name).onclick = () => {
        byId("search").value = keyword;
        byId("search").focus();
        search();
      };
      for (const text of cells) append(row, "td", text);
    }
  }
  for (const note of notes) append(byId("notes"), "p", note);
  const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;
  for (const [name, message, place, help] of advice) {
    const box = Object.assign(append(byId("advice"), "div"), {title: name});
    append(box, "p", sentence(message));
    append(box, "p", `${sentence(place)} ${sentence(help)}`);
  }
}

function hover(event) {
  const tip = byId("tip");
  const hit = event && view.hit(event.offsetX, event.offsetY);
  view.hovered = hit?.entry ?? -1;
  tip.hidden = !hit;
  if (hit) {
    tip.textContent = describe(hit.entry).join("\n");
    tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
    tip.style.top = `${event.clientY + 18}px`;
  }
  redraw();
}

function listenToPointer(canvas) {
  let drag = null;
  canvas.onpointerdown = event => {
    canvas.setPointerCapture(event.pointerId);
    drag = {x: event.clientX, y: event.clientY, from: view.from, top: view.scroller.scrollTop, hasMoved: false};
  };
  canvas.onpointermove = event => {
    if (!drag) return hover(event);
    drag.hasMoved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > 3;
    view.show(drag.from - (event.clientX - drag.x) / view.scale, view.to - view.from);
    view.scroller.scrollTop = drag.top - (event.clientY - drag.y);
    hover(null);
  };
  canvas.onpointerup = event => {
    if (drag && !drag.hasMoved) select(view.hit(event.offsetX, event.offsetY)?.entry ?? -1);
    drag = null;
  };
  canvas.onpointercancel = () => { drag = null; };
  canvas.onpointerleave = () => hover(null);
  canvas.ondblclick = event => {
    const hit = view.hit(event.offsetX, event.offsetY);
    if (hit) view.zoomTo(hit.entry, hit.side);
    hover(null);
  };
  canvas.addEventListener("wheel", event => {
    // Over the names, the wheel scrolls through the rows.
    if (event.offsetX < Size.names) return;
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      view.show(view.from + (event.deltaX || event.deltaY) * pixels / view.scale, view.to - view.from);
    else view.zoom(Math.exp(-event.deltaY * pixels / 250), event.offsetX);
    hover(null);
  }, {passive: false});
}

function listenToKeysAndButtons() {
  const pan = part => view.show(view.from + part * (view.to - view.from), view.to - view.from);
  const actions = {
    "+": () => view.zoom(2), "=": () => view.zoom(2), "-": () => view.zoom(1 / 2), "0": () => view.show(0, model.end),
    "ArrowLeft": () => pan(-1 / 5), "ArrowRight": () => pan(1 / 5), "/": () => byId("search").select(),
  };
  const perform = key => {
    actions[key]();
    redraw();
  };
  document.onkeydown = event => {
    if (event.target === byId("search")) {
      if (event.key === "Enter") goToMatch(event.shiftKey ? -1 : 1);
    } else if (event.key in actions && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      perform(event.key);
    }
  };
  for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["fit", "0"]]) byId(id).onclick = () => perform(key);
  byId("previous").onclick = () => goToMatch(-1);
  byId("next").onclick = () => goToMatch(1);
  byId("search").oninput = search;
}

byId("extent").style.height = `${view.height}px`;
showSummary(model.summary);
listenToPointer(byId("canvas"));
listenToKeysAndButtons();
byId("scroller").onscroll = redraw;
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
new ResizeObserver(redraw).observe(byId("scroller"));
search();
