// The two Vega charts. A note's words only ever reach them as data, never as expressions.
const ROW = 21, GUTTER = 86, FONT = "system-ui, sans-serif";
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const palette = (name, domain) => ({ name, type: "ordinal", domain, range: domain.map(colour) });
// In an encoding, a function stands for an expression and anything else for a constant.
const encoded = (channels) => Object.fromEntries(Object.entries(channels).map(
  ([name, value]) => [name, typeof value === "function" ? { signal: value() } : { value }]));
const mark = (type, name, data, channels, more = {}) => (
  { type, name, from: { data }, encode: { update: encoded(channels) }, ...more });

function render(spec, container) {
  const config = { text: { font: FONT }, axis: { labelFont: FONT, labelColor: colour("quiet") } };
  const options = { config, mode: "vega", renderer: "svg", actions: false, tooltip: false };
  return vegaEmbed(container, spec, options).then((result) => result.view);
}

function timelineChart(container, rows, arcs) {
  const width = Math.max(560, container.clientWidth - 12), dated = rows.filter((row) => row.from !== null);
  const calendar = dated.length ? Math.round(0.2 * width) : 0, dates = width - calendar - 18;
  const y = () => `(datum.row + 0.5) * ${ROW}`, own = () => "scale('kind', datum.kind)";
  const ends = (side) => () => `(datum.${side} + 0.5) * ${ROW}`;
  const bulge = `${GUTTER} - 8 - min(${GUTTER} * 1.2, 13 * sqrt(abs(datum.a - datum.b)) + 4)`;
  const path = () => `'M${GUTTER - 6},' + ${ends("a")()} + 'C' + (${bulge}) + ',' + ${ends("a")()} + ' ' + (${bulge})`
    + ` + ',' + ${ends("b")()} + ' ${GUTTER - 6},' + ${ends("b")()}`;
  return render({
    width, height: ROW * rows.length, autosize: "none", padding: { top: calendar ? 22 : 4, bottom: 4, right: 10 },
    signals: [{ name: "chosenRows", value: [] }, { name: "chosenArc", value: -1 }],
    data: [{ name: "rows", values: rows }, { name: "dated", values: dated }, { name: "arcs", values: arcs }],
    scales: [
      palette("kind", ["problem", "test", "treatment", "occurrence", "time"]),
      { name: "x", type: "utc", domain: { data: "dated", fields: ["from", "to"] }, range: [width - calendar, width - 6] },
    ],
    axes: calendar ? [{ orient: "top", scale: "x", tickCount: 3, labelOverlap: true, labelSeparation: 6, labelFlush: true,
      format: { date: "%d %b", week: "%d %b", month: "%b %y", hours: " " }, domain: false }] : [],
    marks: [
      mark("rect", "band", "rows", {
        x: GUTTER - 10, x2: width, y: () => `datum.row * ${ROW}`, height: ROW, cursor: "pointer",
        fill: () => "indexof(chosenRows, datum.row) >= 0 ? '#fff3c4' : datum.odd ? '#f1f4f8' : 'white'",
      }),
      mark("path", "arc", "arcs", {
        path, stroke: () => `datum.n == chosenArc ? '${colour("generated")}' : '${colour("ink")}'`,
        strokeWidth: () => "datum.n == chosenArc ? 3 : 1.5", strokeDash: () => "datum.together ? [3, 3] : []",
        strokeOpacity: () => "datum.n == chosenArc ? 1 : 0.1 + 0.8 * datum.chance * datum.chance",
      }, { interactive: false }),
      mark("path", "grip", "arcs", { path, stroke: "transparent", strokeWidth: 8, cursor: "pointer", tooltip: () => "datum.title" }),
      mark("symbol", "dot", "rows", { x: GUTTER, y, size: 70, stroke: own, fill: () => `datum.faint ? 'white' : ${own()}` }, { interactive: false }),
      mark("text", "label", "rows", {
        x: GUTTER + 11, y, baseline: "middle", fontSize: 13, text: () => "datum.label", limit: dates - GUTTER - 160,
        fill: () => `datum.faint ? '${colour("quiet")}' : '${colour("ink")}'`,
      }, { interactive: false }),
      mark("text", "when", "rows", {
        x: dates, y, baseline: "middle", align: "right", fontSize: 11, limit: 170, text: () => "datum.when",
        fontWeight: () => "datum.stated ? 'bold' : 'normal'", fontStyle: () => "datum.stated ? 'normal' : 'italic'",
        fill: () => `datum.stated ? '${colour("ink")}' : '${colour("quiet")}'`,
      }, { interactive: false }),
      mark("rule", "span", "dated", {
        x: () => "scale('x', datum.from)", x2: () => "scale('x', datum.to) + 0.1", y, stroke: own, strokeWidth: 7,
        strokeCap: "round", strokeOpacity: () => "datum.stated ? 1 : 0.3",
      }, { interactive: false }),
    ],
  }, container);
}

function subgraphChart(container, nodes, edges, height) {
  const width = container.clientWidth;
  nodes[0].fx = -70, nodes[1].fx = 70, nodes[0].fy = nodes[1].fy = 0;
  const forces = [
    { force: "link", links: "edges", distance: 55 }, { force: "nbody", strength: -120 }, { force: "collide", radius: 27 },
    { force: "x", x: "centre", strength: 0.05 }, { force: "y", y: "centre", strength: 0.08 },
  ];
  const x = (node) => `scale('x', ${node}.x)`, y = (node) => `scale('y', ${node}.y)`;
  const fitted = (name, range) => ({ name, domain: { data: "nodes", field: name }, range, zero: false });
  return render({
    width, height, autosize: "none",
    data: [
      { name: "edges", values: edges },
      { name: "nodes", values: nodes.map((node) => ({ ...node, centre: 0 })),
        transform: [{ type: "force", static: true, iterations: 300, forces }] },
    ],
    scales: [palette("source", ["patient", "curated", "generated"]), fitted("x", [55, width - 55]), fitted("y", [10, height - 26])],
    marks: [
      mark("rule", "edge", "edges", {
        x: () => x("datum.source"), y: () => y("datum.source"), x2: () => x("datum.target"), y2: () => y("datum.target"),
        stroke: () => "scale('source', datum.origin)", strokeWidth: 2, strokeOpacity: 0.65, tooltip: () => "datum.title",
      }),
      mark("symbol", "node", "nodes", {
        x: () => x("datum"), y: () => y("datum"), size: () => "datum.own ? 260 : 90", stroke: colour("ink"), strokeWidth: 1,
        shape: () => "datum.mention ? 'circle' : 'square'", fill: () => `datum.own ? '${colour("ink")}' : 'white'`, tooltip: () => "datum.name",
      }),
      ...["white", null].map((stroke) => mark("text", stroke ? "halo" : "name", "nodes", {
        x: () => x("datum"), y: () => `${y("datum")} + (datum.own ? 21 : 16)`, align: "center", limit: 110, text: () => "datum.name",
        fontSize: () => "datum.own ? 13 : 11", fontWeight: () => "datum.own ? 'bold' : 'normal'", fill: colour("ink"), stroke, strokeWidth: 3,
      }, { interactive: false })),
    ],
  }, container);
}
