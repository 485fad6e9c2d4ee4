"use strict";

// ---- What the parts share. Times are milliseconds since the start of a run.

// Fill and text. The fills differ in lightness as well as in hue, for readers who are colour-blind.
const GOOD = ["#56b4e9", "#000"], DONE = ["#c5ccd3", "#000"], AILING = ["#a8518a", "#fff"];
const COLOURS = new Map(Object.entries({
  Pending: ["#e69f00", "#000"], Starting: ["#f0e442", "#000"], Running: GOOD, Ready: GOOD,
  Available: GOOD, Bound: GOOD, Active: GOOD, NotReady: AILING, Short: AILING,
  Terminating: ["#59636e", "#fff"], Cordoned: ["#59636e", "#fff"], Failed: ["#8e1220", "#fff"],
  Error: ["#8e1220", "#fff"],
}));
const POD_STATES = ["Pending", "Starting", "Running", "NotReady", "Terminating", "Failed", "Succeeded"];
const BAD_STATES = new Set(["Pending", "NotReady", "Short", "Failed", "Error"]);
const RUN_COLOURS = ["var(--first)", "var(--second)"];
const colourOf = word => COLOURS.get(word) ?? DONE;
const $ = id => document.getElementById(id);

// Strings are appended as text nodes, so an object's text never becomes markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

// The last value of a table is the whole. Each names its parts by their places.
function decode(script) {
  const table = JSON.parse(script.textContent);
  table.forEach((value, i) => {
    if (Array.isArray(value)) table[i] = value.map(place => table[place]);
    else if (value?.v) {
      table[i] = Object.fromEntries(table[value.k].map((key, j) => [key, table[value.v[j]]]));
    }
  });
  return table.at(-1);
}

function elapsed(time) {
  const parts = [[Math.floor(time / 36e5), "h"], [Math.floor(time / 6e4) % 60, "m"],
                 [Math.round(time % 6e4) / 1000, "s"]];
  return parts.filter(([n]) => n).map(part => part.join("")).join("") || "0s";
}

const number = value => value.toLocaleString("en", {maximumFractionDigits: Math.abs(value) < 10 ? 3 : 1});

const amount = (value, unit) => `${number(value)} ${value === 1 ? unit.replace(/s$/, "") : unit}`;

// `steps` has times and values in turn. Each value holds until the next time.
function valueAt(steps, time, before = 0) {
  let low = 0, high = steps.length / 2;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (steps[2 * middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low === 0 ? before : steps[2 * low - 1];
}

function timeTicks(from, to, width) {
  const least = (to - from) / Math.max(2, width / 70);
  const step = [1, 10, 100, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 9e5, 18e5]
    .find(size => size >= least) ?? 36e5 * Math.ceil(least / 36e5);
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) ticks.push(time);
  return ticks;
}

function keyOf({colour, stroke}) {
  const key = element("span", stroke ? "key stroke" : "key");
  key.style[stroke ? "borderTop" : "background"] = stroke ? `2px ${stroke} ${colour}` : colour;
  return key;
}

let page;

function load(script) {
  page = decode(script);
  for (const run of page.runs) {
    run.rows = run.rows.map(([kind, name, owner, node, labels, changed, turns], index) =>
      ({kind, name, owner, node, labels, changed, turns, index}));
  }
}

// ---- The answer: headline figures, and what ended badly.

const compared = () => page.runs.length > 1;

function drawTile(name, note) {
  const cellsOf = figure => page.figures.find(row => row[0] === figure)?.slice(1)
    .map(cell => cell.replace(/(?<![.\d])\d{4,}/, digits => number(Number(digits)))) ?? [];
  const [first, second, difference] = cellsOf(name);
  if (first === undefined) return "";
  const value = compared()
    ? [element("b", "run0", first), " → ", element("b", "run1", second)] : [element("b", "", first)];
  const under = compared() ? (difference === "0" ? "no difference" : difference)
    : note.replace(/\{(.*?)\}/g, (_, figure) => cellsOf(figure)[0] ?? "n/a");
  return element("div", `${first}${second ?? ""}`.length > 12 ? "tile long" : "tile", element("div", "dim", name), element("div", "", ...value),
                 element("div", "dim", under));
}

function drawTiles() {
  const priced = page.runs.some(run => run.outcome.nodes.cost !== null);
  const tiles = [
    ["Pods created", "{Never bound} never bound"],
    ...compared() ? [["Never bound"]] : [],
    ["Wait p99", "p50 {Wait p50}, max {Wait max}"],
    compared() ? ["Busy node hours"] : ["Startup p99", "{Never Ready} never Ready"],
    ...compared() ? [] : [["Nodes at peak", "{Node hours} node hours"]],
    ["Requested cpu", "memory {Requested memory}"],
    ...priced ? [["Cost", "for {Length}"]] : [],
  ];
  fill($("tiles"), tiles.map(([name, note]) => drawTile(name, note)));
}

function drawTroubles(run, i) {
  const bad = run.troubles.length > 0;
  const title = page.live ? (bad ? "Wrong now" : "Nothing is wrong now")
                          : (bad ? "Ended badly" : "Nothing ended badly");
  const warnings = run.outcome.warnings.map(({reason, count}) => `${reason} ×${number(count)}`);
  return element("div", bad ? "bad" : "",
    element("h3", "", title, ...compared() ? [" in ", element("span", `run${i}`, run.name)] : []),
    bad ? element("ul", "", ...run.troubles.map(line => element("li", "", line))) : "",
    element("div", "dim", warnings.length === 0 ? "" :
      `Warning Events: ${warnings.slice(0, 5).join(", ")}${warnings.length > 5 ? ", …" : ""}`));
}

function drawTable(rows) {
  const table = element("table", "");
  fill(table, rows.map((cells, i) =>
    element("tr", "", ...cells.map(cell => element(i === 0 ? "th" : "td", "", cell)))));
  return table;
}

function drawAnswer() {
  const [first, second] = page.runs;
  document.title = `kstage: ${page.runs.map(run => run.name).join(" and ")}`;
  document.body.className = compared() ? "compared" : "";
  fill($("title"), compared()
    ? [element("span", "run0", first.name), " → ", element("span", "run1", second.name)] : [first.name]);
  $("subtitle").textContent = page.runs.map(run => `${elapsed(run.length)} from ${run.start}`).join(", and ");
  fill($("caveats"), page.runs.flatMap(run => run.caveats.map(caveat =>
    element("p", "", `${compared() ? run.name : "Note"}: ${caveat}`))));
  drawTiles();
  fill($("troubles"), page.runs.map(drawTroubles));
  fill($("groups"), page.groups.length > 0 ? [drawTable(page.groups)] : []);
  fill($("figures"), [drawTable(page.figures)]);
}

// ---- Charts. A series has a name, a colour, and a stroke unless it is an area.

const PLOT = {left: 62, right: 16, top: 8, bottom: 162};
const hiddenSeries = new Set();

function shape(parent, tag, attributes, text = "") {
  const node = parent.appendChild(document.createElementNS($("blank").namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function showTip(event, title, entries) {
  fill($("tip"), [element("b", "", title), ...entries.map(([series, text]) =>
    element("div", "", keyOf(series), `${series.name}: ${text}`))]);
  $("tip").hidden = false;
  $("tip").style.left = "0";
  const {width, height} = $("tip").getBoundingClientRect();
  const fits = event.clientX + width + 32 < innerWidth;
  $("tip").style.left = `${Math.max(0, event.clientX + (fits ? 14 : -14 - width))}px`;
  $("tip").style.top = `${Math.min(event.clientY + 14, innerHeight - height)}px`;
}

// Draws the upright axis and the names of both, and gives the height of a value.
function drawScale(svg, width, most, chart) {
  const rough = Math.max(most || 1, chart.whole ? 4 : 0) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough * 0.999);
  const steps = Math.max(1, Math.ceil(most / step - 1e-9));
  const y = value => PLOT.bottom - (PLOT.bottom - PLOT.top) * value / (steps * step);
  for (let i = 0; i <= steps; ++i) {
    const at = y(i * step);
    shape(svg, "line", {x1: PLOT.left, x2: width - PLOT.right, y1: at, y2: at, stroke: "var(--line)"});
    shape(svg, "text", {x: PLOT.left - 6, y: at + 4, "text-anchor": "end"},
          step >= 1e4 && i > 0 ? `${number(i * step / 1000)}k` : number(i * step));
  }
  shape(svg, "text", {transform: `translate(11 ${(PLOT.top + PLOT.bottom) / 2}) rotate(-90)`,
                      "text-anchor": "middle"}, chart.unit);
  shape(svg, "text", {x: (PLOT.left + width - PLOT.right) / 2, y: PLOT.bottom + 33, "text-anchor": "middle"},
        chart.across ?? "time since the start");
  return y;
}

// The moments to draw: in each column of pixels, where each series is highest and where it ends.
function momentsOf(series, x) {
  const moments = new Set([0]);
  for (const {steps, run} of series) {
    moments.add(run.length);
    for (let i = 0, peak = 0; i < steps.length; i += 2) {
      if (steps[i + 1] > steps[peak + 1]) peak = i;
      if (Math.floor(x(steps[i])) === Math.floor(x(steps[i + 2]))) continue;
      moments.add(steps[peak]).add(steps[i]);
      peak = i + 2;
    }
  }
  return [...moments].sort((a, b) => a - b);
}

function drawBlindness(svg, x) {
  for (const run of page.runs) {
    for (let i = 0; i < run.blind.length; i += 2) {
      if (run.blind[i + 1] === 0) continue;
      const [from, to] = [x(run.blind[i]), x(run.blind[i + 2] ?? run.length)];
      shape(svg, "rect", {x: from, width: Math.max(1, to - from), y: PLOT.top,
                          height: PLOT.bottom - PLOT.top, fill: "var(--paper)", opacity: 0.7,
                          stroke: "var(--dim)", "stroke-dasharray": "2 2"});
    }
  }
}

function followPointer(svg, chart, series, length, x) {
  const cursor = shape(svg, "line", {y1: PLOT.top, y2: PLOT.bottom, stroke: "none"});
  const timeOf = event => {
    const share = (event.clientX - svg.getBoundingClientRect().left - x(0)) / (x(length) - x(0));
    const grain = Math.max(1, 10 ** Math.floor(Math.log10(length / 100)));
    return Math.min(length, Math.max(0, grain * Math.round(share * length / grain)));
  };
  svg.onpointermove = event => {
    const time = timeOf(event);
    for (const [name, value] of [["x1", x(time)], ["x2", x(time)], ["stroke", "var(--dim)"]])
      cursor.setAttribute(name, value);
    const blind = page.runs.some(run => valueAt(run.blind, time));
    showTip(event, elapsed(time) + (blind ? ", while the recorder was blind" : ""), series.map(one =>
      [one, time > one.run.length ? "ended" : amount(valueAt(one.steps, time) / chart.scale, chart.unit)]));
  };
  svg.onpointerleave = () => { $("tip").hidden = true; cursor.setAttribute("stroke", "none"); };
  svg.onclick = event => { $("moment").value = timeOf(event) / 1000; filter(); };
}

// Areas are stacked, and lines are not.
function plotOverTime(svg, width, chart, series) {
  const length = Math.max(1, ...page.runs.map(run => run.length));
  const x = time => PLOT.left + (width - PLOT.left - PLOT.right) * time / length;
  const moments = momentsOf(series, x);
  const stack = moments.map(() => 0);
  const heights = series.map(one => moments.map((time, i) => {
    const value = valueAt(one.steps, time) / chart.scale;
    return one.stroke ? value : stack[i] += value;
  }));
  const y = drawScale(svg, width, heights.flat().reduce((a, b) => Math.max(a, b), 0), chart);
  for (const time of timeTicks(0, length, width - PLOT.left))
    shape(svg, "text", {x: x(time), y: PLOT.bottom + 16, "text-anchor": "middle"}, elapsed(time));
  series.forEach((one, s) => {
    const path = `M${x(0)} ${y(heights[s][0])}` + moments.map((time, i) =>
      time > one.run.length ? "" : `H${x(time).toFixed(1)}V${y(heights[s][i]).toFixed(1)}`).join("");
    if (!one.stroke) return svg.prepend(shape(svg, "path", {d: `${path}V${y(0)}H${x(0)}Z`, fill: one.colour}));
    shape(svg, "path", {d: path, fill: "none", stroke: one.colour, "stroke-width": 2,
                        "stroke-dasharray": {solid: "none", dashed: "6 3", dotted: "2 3"}[one.stroke]});
  });
  drawBlindness(svg, x);
  followPointer(svg, chart, series, length, x);
}

// At most six bins of equal width, and then one for the pods that were never bound.
function binsOf(longest) {
  const size = [10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5]
    .find(step => 6 * step >= longest) ?? 36e5 * Math.ceil(longest / 6 / 36e5);
  const bins = [`Up to ${elapsed(size)}`];
  for (let from = size; from < longest; from += size) bins.push(`Over ${elapsed(from)}, up to ${elapsed(from + size)}`);
  return {size, bins: [...bins, page.live ? "Not bound yet" : "Never bound"]};
}

function plotWaits(svg, width, chart, series) {
  const {size, bins} = binsOf(Math.round(1000 * Math.max(...page.runs.map(run => run.outcome.pods.wait.max))));
  const counts = series.map(({run}) => {
    const inBin = bins.map(() => 0);
    for (const wait of run.waits) ++inBin[Math.max(0, Math.ceil(wait / size) - 1)];
    inBin[bins.length - 1] = run.outcome.pods.neverBound;
    return inBin;
  });
  const y = drawScale(svg, width, Math.max(0, ...counts.flat()), chart);
  const room = (width - PLOT.left - PLOT.right) / (bins.length + 0.5);
  const bar = Math.min(60, 0.9 * room / series.length);
  const label = (x, text) => shape(svg, "text", {x, y: PLOT.bottom + 16, "text-anchor": "middle"}, text);
  bins.forEach((bin, i) => {
    const isNever = i === bins.length - 1;
    const middle = PLOT.left + room * (i + (isNever ? 1 : 0.5));
    series.forEach((one, s) => {
      const height = counts[s][i] && Math.max(2, y(0) - y(counts[s][i]));
      shape(svg, "rect", {x: middle + bar * (s - series.length / 2), width: bar - 1, y: y(0) - height, height,
                          fill: isNever && !compared() ? "var(--bad)" : one.colour});
    });
    label(PLOT.left + room * i, elapsed(i * size));
    if (isNever) label(middle, page.live ? "not yet" : "never");
    const column = shape(svg, "rect", {class: "bin", x: middle - room / 2, width: room, y: 0, height: PLOT.bottom,
                                       fill: "transparent"});
    column.onpointermove = event =>
      showTip(event, bin, series.map((one, s) => [one, amount(counts[s][i], chart.unit)]));
  });
  svg.onpointerleave = () => { $("tip").hidden = true; };
}

// For each state, how many pods are in it over time.
function podSteps(run) {
  if (run.podSteps) return run.podSteps;
  const changes = new Map(POD_STATES.map(word => [word, []]));
  for (const {kind, turns} of run.rows) {
    for (let i = 0; kind === "Pod" && i < turns.length; i += 2) {
      // An even number is a departure, and an odd one an arrival.
      changes.get(turns[i - 1]?.[0])?.push(2 * turns[i]);
      changes.get(turns[i + 1]?.[0])?.push(2 * turns[i] + 1);
    }
  }
  return run.podSteps = new Map(POD_STATES.map(word => {
    const steps = [];
    let count = 0;
    for (const change of Float64Array.from(changes.get(word)).sort()) {
      count += change % 2 === 1 ? 1 : -1;
      if (steps.at(-2) === Math.floor(change / 2)) steps[steps.length - 1] = count;
      else steps.push(Math.floor(change / 2), count);
    }
    return [word, steps];
  }));
}

// What is used, as an area under the line of what there is; or, for two runs, all as lines.
function usedOf(used, usedSteps, total, totalSteps) {
  return page.runs.flatMap((run, i) => {
    const named = name => compared() ? [run.name, name].filter(Boolean).join(" ") : name;
    const series = [{name: named(used), run, steps: usedSteps(run) ?? [], colour: compared() ? RUN_COLOURS[i] : GOOD[0],
                     stroke: compared() && ["solid", "dashed"][i]}];
    if (total) {
      series.push({name: named(total), run, steps: totalSteps(run) ?? [],
                   colour: compared() ? RUN_COLOURS[i] : "var(--ink)", stroke: compared() ? "dotted" : "solid"});
    }
    return series;
  });
}

function podCharts() {
  const pods = {unit: "pods", whole: true};
  if (compared()) {
    return [["Pending", "Pods without a node"], ["Running", "Pods running"]].map(([word, title]) =>
      ({...pods, id: word.toLowerCase(), title, series: usedOf("", run => podSteps(run).get(word))}));
  }
  const run = page.runs[0];
  const series = [...podSteps(run)].filter(([, steps]) => steps.length > 0)
    .map(([name, steps]) => ({name, run, steps, colour: colourOf(name)[0]}));
  return [{...pods, id: "pods", title: "Pods by state", series}];
}

function resourceChart(name) {
  const part = key => run => run.resources[name]?.[key];
  const series = usedOf("requested", part("requested"), "allocatable", part("allocatable"));
  const chart = {id: name, title: `Requested ${name}`, unit: name === "cpu" ? "cores" : "units", series};
  if (!/^(memory|ephemeral-storage|hugepages-.*)$/.test(name)) return chart;
  const most = Math.max(...series.map(({steps}) => steps.reduce((a, b, i) => i % 2 ? Math.max(a, b) : a, 0)));
  const power = most >= 4 * 2 ** 40 ? 2 : most >= 4 * 2 ** 30 ? 1 : 0;
  return {...chart, unit: ["MiB", "GiB", "TiB"][power], scale: 2 ** (20 + 10 * power)};
}

function allCharts() {
  const resources = page.runs.flatMap(run => Object.keys(run.resources).filter(name =>
    name === "cpu" || name === "memory" || name.includes("/") || run.resources[name].requested.length > 0));
  return [
    ...podCharts(),
    {id: "waits", title: "How long pods waited for a node", unit: "pods", whole: true, plot: plotWaits,
     across: "time from creation to binding",
     series: page.runs.map((run, i) => ({name: compared() ? run.name : "Pods", run, colour: RUN_COLOURS[i]}))},
    {id: "nodes", title: "Nodes", unit: "nodes", whole: true,
     series: usedOf("busy", run => run.busy, "all", run => run.nodes)},
    ...[...new Set(resources)].sort().map(resourceChart),
  ].map(chart => ({scale: 1, plot: plotOverTime, ...chart}));
}

function drawCharts() {
  const charts = allCharts();
  const isShown = (chart, series) => !hiddenSeries.has(`${chart.id} ${series.name}`);
  fill($("charts"), charts.map(chart => {
    const legend = element("div", "legend", ...chart.series.map(series => {
      const button = element("button", "", keyOf(series), series.name);
      button.setAttribute("aria-pressed", isShown(chart, series));
      button.onclick = () => {
        hiddenSeries[isShown(chart, series) ? "add" : "delete"](`${chart.id} ${series.name}`);
        drawCharts();
      };
      return button;
    }));
    const figure = element("figure", "", element("h3", "", chart.title), legend);
    figure.id = `chart-${chart.id}`;
    chart.svg = shape(figure, "svg", {role: "img", "aria-label": chart.title});
    return figure;
  }));
  for (const chart of charts) {
    chart.plot(chart.svg, Math.max(200, chart.svg.getBoundingClientRect().width), chart,
               chart.series.filter(series => isShown(chart, series)));
  }
}

// ---- The timeline. Only the lines in view exist.

const ROW = 26;
const MOST_ROWS_UNFOLDED = 150;
const MOST_ROWS_READ_UNASKED = 1e4, MOST_BYTES_READ_UNASKED = 3e6;
const folds = new Map();
let groups = [], lines = [], shownCount = 0, chosen = null, changes = null, changesScript = null;

const shownRun = () => page.runs[Number($("run").value)];
const secondsIn = (id, otherwise) => $(id).value === "" ? otherwise : Math.round(1000 * $(id).value);
const moment = () => secondsIn("moment", shownRun().length);
const stateAt = (row, time) => valueAt(row.turns, time, null);
const stateText = ([word, note]) => /^\d+\/\d+ /.test(note) ? note : [word, note].filter(Boolean).join(": ");
const titleOf = row => `${row.kind} ${row.name}`;

function marksOf(row) {
  changes ??= changesScript && decode(changesScript);
  return (changes?.[Number($("run").value)][row.index] ?? [])
    .map(([time, summary, stage, cause, fields]) => ({time, summary, stage, cause, fields}));
}

function period() {
  const from = secondsIn("from", 0);
  return [from, Math.max(from + 1, secondsIn("to", shownRun().length))];
}

function share(time) {
  const [from, to] = period();
  return Math.min(1, Math.max(0, (time - from) / (to - from)));
}

function drawAxis() {
  const tick = (className, text, time) => {
    const node = element("span", className, text);
    node.style.left = `${100 * share(time)}%`;
    return node;
  };
  fill($("ticks"), [...timeTicks(...period(), $("ticks").clientWidth).map(time => tick("", elapsed(time), time)),
                    tick("moment", "", moment())]);
}

function drawTrack(row, width) {
  const track = element("div", "track");
  const [from, to] = period();
  for (let i = 0, drawn = -1; i < row.turns.length; i += 2) {
    const [begin, state, end = shownRun().length] = row.turns.slice(i, i + 3);
    const pixels = width * (share(end) - share(begin));
    if (state === null || end < from || begin > to || (pixels < 1 && width * share(begin) < drawn)) continue;
    drawn = width * share(begin) + 1;
    // A label that would be cut is left to the tooltip.
    const span = element("div", "span", [stateText(state), state[0]].find(text => 7 * text.length < pixels) ?? "");
    const [background, color] = colourOf(state[0]);
    Object.assign(span.style, {left: `${100 * share(begin)}%`, width: `${pixels}px`, background, color});
    if (pixels < 8) span.style.border = "none";
    span.title = `${state.filter(Boolean).join(": ")}, from ${elapsed(begin)} to ${elapsed(end)}`;
    track.append(span);
  }
  // Of marks that would cover each other, the last is drawn.
  const visible = changes ? marksOf(row).filter(mark => mark.time >= from && mark.time <= to) : [];
  for (const mark of new Map(visible.map(m => [Math.round(width * share(m.time) / 7), m])).values()) {
    const button = element("button", mark.stage ? "mark staged" : "mark");
    button.style.left = `${100 * share(mark.time)}%`;
    button.title = `${elapsed(mark.time)} ${mark.stage ?? ""} ${mark.summary}`;
    button.onclick = event => { event.stopPropagation(); choose(row, mark.time); };
    track.append(button);
  }
  return track;
}

// For a group that is no object: how many of its members are in each state at the chosen moment.
function drawTally(group) {
  if (!group.tally) {
    const time = moment();
    group.tally = new Map();
    for (const row of group.rows) {
      const word = stateAt(row, time)?.[0];
      if (word) group.tally.set(word, (group.tally.get(word) ?? 0) + 1);
    }
  }
  return element("div", "track tally", ...[...group.tally].sort().map(([word, count]) =>
    element("span", "", keyOf({colour: colourOf(word)[0]}), `${number(count)} ${word}`)));
}

const isOpen = group => folds.get(group.title) ?? (shownCount <= MOST_ROWS_UNFOLDED || groups.length === 1);

function drawLine({group, row}, width) {
  const name = element("div", "name", ...row ? [element("span", "dim", row.kind)] : [],
    element("span", "text", row?.name ?? group.title),
    ...group?.rows.length ? [element("span", "dim", `(${number(group.rows.length)})`)] : []);
  name.title = row ? titleOf(row) : group.title;
  const line = element("div", `row${group ? " head" : ""}${row && row.index === chosen ? " chosen" : ""}`,
                       name, row ? drawTrack(row, width) : drawTally(group));
  const fold = () => { folds.set(group.title, !isOpen(group)); layOut(); };
  line.onclick = row ? () => choose(row) : fold;
  if (!group?.rows.length) return line;
  const button = element("button", "fold", isOpen(group) ? "▾" : "▸");
  button.setAttribute("aria-expanded", isOpen(group));
  button.onclick = event => { event.stopPropagation(); fold(); };
  line.prepend(button);
  return line;
}

function drawLines() {
  const first = Math.floor($("scroll").scrollTop / ROW);
  const inView = lines.slice(first, first + Math.ceil($("scroll").clientHeight / ROW) + 1);
  const width = $("ticks").clientWidth;
  fill($("rows"), inView.map((line, i) => {
    const node = drawLine(line, width);
    node.style.top = `${(first + i) * ROW}px`;
    return node;
  }));
}

// Numbers in names sort by their size.
const sortKey = text => text.replace(/\d+/g, digits => digits.padStart(10, "0"));
const byKey = (a, b) => a.key < b.key ? -1 : a.key > b.key ? 1 : 0;

function layOut() {
  lines = [];
  for (const group of groups) {
    lines.push({group, row: group.head});
    if (!isOpen(group)) continue;
    for (const row of group.rows) row.key ??= (row.kind === "Pod" ? "1" : "0") + sortKey(titleOf(row));
    for (const row of group.rows.sort(byKey)) lines.push({row});
  }
  $("rows").style.height = `${lines.length * ROW}px`;
  drawLines();
}

// Gives the title of a row's group. A row that has this title itself is the group's head.
function grouping(run) {
  const by = $("group").value;
  if (by === "node") return row => row.kind === "Node" ? titleOf(row) : row.node ? `Node ${row.node}` : `${row.kind} objects without a node`;
  if (by !== "owner") {
    const label = by.slice("label ".length);
    return row => Object.hasOwn(row.labels ?? {}, label) ? `${label}=${row.labels[label]}` : `Without ${label}`;
  }
  run.owners ??= new Set(run.rows.map(row => row.owner));
  return row => row.owner ?? (run.owners.has(titleOf(row)) ? titleOf(row) :
    row.kind === "Pod" ? "Pods without an owner" : `${row.kind} objects`);
}

// The groups in which something ended badly come first.
function groupRows(rows) {
  const run = shownRun(), titleFor = grouping(run), byTitle = new Map(), passed = new Set(rows);
  for (const row of run.rows) {
    const title = titleFor(row);
    if (!byTitle.has(title)) byTitle.set(title, {title, rows: []});
    const group = byTitle.get(title);
    const heads = !group.head && title.endsWith(row.name) && title === titleOf(row);
    if (heads) group.head = row;
    if (!passed.has(row)) continue;
    if (!heads) group.rows.push(row);
    group.shown = true;
    group.bad ||= BAD_STATES.has(row.turns.at(-1)?.[0]);
  }
  const shown = [...byTitle.values()].filter(group => group.shown);
  for (const group of shown) group.key = (group.bad ? "0" : group.title.endsWith(" objects") ? "2" : "1") + sortKey(group.title);
  return shown.sort(byKey);
}

function filter() {
  const run = shownRun(), time = moment();
  const words = $("text").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [kind, stage, state] = ["kind", "stage", "state"].map(id => $(id).value);
  const changed = $("changed").checked;
  const text = row => row.text ??= [titleOf(row), row.node, ...new Set(row.turns.filter(Array.isArray).flat()),
    ...marksOf(row).flatMap(mark => [mark.summary, mark.stage])].join(" ").toLowerCase();
  const rows = run.rows.filter(row => (!kind || row.kind === kind) && (!changed || row.changed) &&
    (!state || stateAt(row, time)?.[0] === state) &&
    (!stage || marksOf(row).some(mark => mark.stage === stage)) && words.every(word => text(row).includes(word)));
  shownCount = rows.length;
  const partial = run.fullSince !== null && (stage || words.length > 0);
  $("count").textContent = `${number(rows.length)} of ${number(run.rows.length)} objects` +
    (partial ? `; changes from ${elapsed(run.fullSince)} on are not searched` : "");
  groups = groupRows(rows);
  drawAxis();
  layOut();
}

function drawField([path, before, after]) {
  if (path === "") return element("pre", "", JSON.stringify(after, null, 2));
  const side = (tag, value) => value === null ? "" : element(tag, "", JSON.stringify(value));
  return element("div", "field", path, side("del", before), side("ins", after));
}

function drawMark(mark, open) {
  const entry = element("details", "", element("summary", "",
    element("span", "dim", `${elapsed(mark.time)} `), element("b", "", mark.stage ?? ""),
    ` ${mark.summary}`, element("span", "dim", mark.cause ? ` because of ${mark.cause}` : "")));
  entry.ontoggle = () => fill(entry, [entry.firstChild, ...mark.fields.map(drawField)]);
  entry.open = open;
  if (open) entry.ontoggle();
  return entry;
}

function fullNote() {
  const since = shownRun().fullSince;
  return since === null ? "" : element("p", "dim",
    `The page is full. From ${elapsed(since)} on it has every state, but not the fields that changed.`);
}

function choose(row, time) {
  chosen = row.index;
  const marks = marksOf(row), since = shownRun().fullSince ?? Infinity;
  const open = marks.findLast(mark => time === undefined || mark.time === time);
  const states = row.turns.flatMap((state, i) => i % 2 === 1 && row.turns[i - 1] >= since
    ? [element("div", "", element("span", "dim", `${elapsed(row.turns[i - 1])} `),
               state?.filter(Boolean).join(": ") ?? "deleted")] : []);
  const back = element("button", "", "Close");
  back.style.float = "right";
  back.onclick = showSummary;
  fill($("detail"), [back, element("h2", "", titleOf(row)), element("div", "dim", row.node ? `on ${row.node}` : ""),
                     ...marks.map(mark => drawMark(mark, mark === open)), fullNote(), ...states]);
  $("detail").scrollTop = Math.max(0, ($("detail").querySelector("[open]")?.offsetTop ?? 0) - $("detail").offsetTop - 200);
  drawLines();
}

function showSummary() {
  chosen = null;
  const run = shownRun();
  fill($("detail"), [
    element("p", "dim", "Click a row to see what changed. Groups in which something ended badly come first. " +
      "A click on a chart picks the moment for the filter by state." +
      (run.stages.length > 0 ? " Stages made the changes that have a dark mark." : "")),
    element("pre", "", run.summary), fullNote()]);
  drawLines();
}

// Keeps what is chosen, and leaves the list alone if it is the same, as it may be open.
function offer(select, options) {
  if (JSON.stringify(options) === select.dataset.offered) return;
  select.dataset.offered = JSON.stringify(options);
  const value = select.value;
  fill(select, options.map(([text, choice]) => new Option(text, choice)));
  if (options.some(([, choice]) => choice === value)) select.value = value;
  select.hidden = options.length < 2 && select.id !== "state";
}

function offerChoices() {
  offer($("run"), page.runs.map((run, i) => [run.name, String(i)]));
  const kinds = new Set(), states = new Set(), labelSets = new Set();
  for (const row of shownRun().rows) {
    kinds.add(row.kind);
    labelSets.add(row.labels);
    for (let i = 1; i < row.turns.length; i += 2) states.add(row.turns[i]?.[0]);
  }
  const each = words => [...new Set(words)].filter(Boolean).sort().map(word => [word, word]);
  const labels = each([...labelSets].flatMap(set => Object.keys(set ?? {})));
  offer($("group"), [["owner", "owner"], ["node", "node"], ...labels.map(([key]) => [`label ${key}`, `label ${key}`])]);
  offer($("kind"), [["All kinds", ""], ...each(kinds)]);
  offer($("state"), [["Any state", ""], ...each(states)]);
  offer($("stage"), [["Any Stage", ""], ...each(shownRun().stages)]);
}

// ---- Putting it together.

function draw() {
  drawAnswer();
  drawCharts();
  offerChoices();
  filter();
  if (chosen === null) showSummary();
}

function takeChanges(script) {
  changesScript = script;
  const isSmall = shownRun().rows.length <= MOST_ROWS_READ_UNASKED && script.textContent.length <= MOST_BYTES_READ_UNASKED;
  changes = isSmall ? decode(script) : null;
}

// The recorder stands still while it makes a page, so a large one is asked for less often.
async function refresh() {
  const begun = performance.now();
  try {
    const answer = await fetch(location.href);
    if (!answer.ok) throw new Error(answer.statusText);
    const next = new DOMParser().parseFromString(await answer.text(), "text/html");
    load(next.getElementById("data"));
    takeChanges(next.getElementById("changes"));
  } catch {
    $("live").textContent = "The recorder no longer answers. This is the last that it has shown.";
    return setTimeout(refresh, 5000);
  }
  $("live").textContent = "● Live";
  draw();
  setTimeout(refresh, Math.max(1000, 10 * (performance.now() - begun)));
}

load($("data"));
draw();
$("controls").oninput = event => {
  if (event.target === $("run")) {
    offerChoices();
    showSummary();
  }
  if (event.target === $("group")) folds.clear();
  $("scroll").scrollTop = 0;
  filter();
};
$("scroll").onscroll = drawLines;
window.onresize = () => { drawCharts(); drawAxis(); drawLines(); };
document.addEventListener("DOMContentLoaded", () => {
  takeChanges($("changes"));
  drawLines();
  if (!page.live) return;
  $("live").textContent = "● Live";
  setTimeout(refresh, 1000);
});
