// A patient's page: the timeline, the notes with their mentions marked, and what was clicked.
const byId = (id) => document.getElementById(id);
const notes = JSON.parse(byId("data").textContent);
const PHRASES = { BEFORE: "came before", OVERLAP: "was at the time of", AFTER: "came after" };
let timeline;

// Strings are appended as text, so nothing in a note can become markup.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

for (const note of notes) {
  note.named = new Map(note.events.map((event) => [event.id, event]));
  note.events.forEach((event) => Object.assign(event, { note, marks: [], links: [] }));
}
const events = notes.flatMap((note) => note.events).sort((a, b) => a.moment - b.moment);
events.forEach((event, row) => { event.row = row; });
const noteNamed = new Map(notes.map((note) => [note.id, note]));
const links = notes.flatMap((note) => [
  ...note.links.map(([a, b, relation, chance, edges]) => (
    { source: note.events[a], target: note.events[b], ends: [a, b], relation, chance, edges })),
  ...note.joins.map(([from, a, , b]) => (
    { source: noteNamed.get(from).named.get(a), target: note.named.get(b), relation: "BEFORE", chance: 1 })),
]);
links.forEach((link, n) => { link.n = n; link.source.links.push(link); link.target.links.push(link); });

const isStated = (event) => event.basis.includes("stated") && !event.basis.includes("inferred");
const sureness = (link) => (link.chance === 1 ? "by the dates" : `${Math.round(100 * link.chance)}% sure`);
const worded = (link) => `${link.source.text} ${PHRASES[link.relation] ?? link.relation} ${link.target.text}`;

function when({ earliest, latest, offset, note }) {
  if (earliest && latest) return earliest === latest ? earliest : `${earliest} to ${latest}`;
  if (offset && offset[1] !== null && offset[2] !== null && (offset[1] || offset[2] || offset[0][0] !== "#")) {
    const days = [...new Set(offset.slice(1))].map((n) => (n > 0 ? `+${n}` : n)).join(" to ");
    return `${days} d from ${offset[0][0] === "#" ? note.named.get(offset[0].slice(1)).text : offset[0]}`;
  }
  return earliest ? `from ${earliest}` : latest ? `by ${latest}` : "";
}

function choose(chosen, link) {
  document.querySelectorAll("mark.chosen").forEach((each) => each.classList.remove("chosen"));
  chosen.flatMap((event) => event.marks).forEach((each) => each.classList.add("chosen"));
  chosen[0].marks[0]?.scrollIntoView({ block: "nearest" });
  timeline.signal("chosenRows", chosen.map((event) => event.row)).signal("chosenArc", link?.n ?? -1).runAsync();
}

const quote = (event) => event.note.sentences[event.sentence];

function showEvent(event) {
  choose([event]);
  const bounds = [["Earliest", event.earliest], ["Latest", event.latest]]
    .map(([name, date], n) => `${name}: ${date ? `${date} (${event.basis[n]})` : "unknown"}`);
  const facts = [event.concept && `Concept: ${event.concept}`, ...bounds, event.toNote && `To the note's date: ${event.toNote.toLowerCase()}`];
  const buttons = event.links.map((link) => {
    const button = make("button", "", `${worded(link)} · ${sureness(link)}`);
    button.addEventListener("click", () => showLink(link));
    return button;
  });
  byId("detail").replaceChildren(
    make("h2", "", event.text, " ", make("span", "quiet", event.flags.join(", "))),
    make("blockquote", "", quote(event)), ...facts.filter(Boolean).map((fact) => make("p", "", fact)), make("p", "", ...buttons));
}

function showLink(link) {
  choose([link.source, link.target], link);
  const sentences = [...new Set([link.source, link.target].map(quote))];
  byId("detail").replaceChildren(
    make("h2", "", worded(link), " ", make("span", "quiet", sureness(link))),
    ...sentences.map((sentence) => make("blockquote", "", sentence)));
  if (!link.edges) return;
  const { events: own, concepts, edges } = link.source.note, used = link.edges.map((n) => edges[n]);
  const places = [...new Set([...link.ends, ...used.flatMap((edge) => edge.slice(0, 2))])];
  const nodes = places.map((place, n) => ({ name: own[place]?.text ?? concepts[place], mention: place < own.length, own: n < 2 }));
  const lines = used.map(([head, tail, relation, origin]) => {
    const [source, target] = [head, tail].map((place) => places.indexOf(place));
    return { source, target, origin, title: `${nodes[source].name} — ${relation} — ${nodes[target].name}` };
  });
  const keys = { patient: "This note", curated: "PrimeKG", generated: "Language model" }, graph = make("div", "subgraph");
  const listed = make("details", "", make("summary", "quiet", `Its ${lines.length} edges`),
    ...lines.map((line) => make("p", `key ${line.origin}`, line.title)));
  byId("detail").append(make("p", "legend", ...Object.entries(keys).map(([name, label]) => make("span", `key ${name}`, label))), graph, listed);
  const room = byId("detail").getBoundingClientRect().bottom - graph.getBoundingClientRect().top - 40;
  subgraphChart(graph, nodes, lines, Math.max(260, room));
}

function drawNote(note) {
  const characters = Array.from(note.text), text = make("p", "");  // Offsets count code points.
  let done = 0;
  for (const event of note.events) {
    const start = Math.max(done, event.span[0]), end = event.span[1];
    if (end <= start) { event.marks.push(text.lastChild); continue; }  // It lies within the last one.
    const marked = make("mark", [event.kind, ...event.flags].join(" "), characters.slice(start, end).join(""));
    marked.title = [event.concept, ...event.flags, when(event)].filter(Boolean).join(" · ");
    marked.addEventListener("click", () => {
      showEvent(event);
      byId("left").scrollTop = event.row * ROW - byId("left").clientHeight / 3;
    });
    event.marks.push(marked);
    text.append(characters.slice(done, start).join(""), marked);
    done = end;
  }
  text.append(characters.slice(done).join(""));
  return make("article", "", make("h2", "", note.id, " ", make("span", "quiet", note.date ?? "undated")), text);
}

byId("notes").append(...notes.map(drawNote));
const rows = events.map((event) => ({
  row: event.row, kind: event.kind, odd: event.moment % 2, when: when(event), stated: isStated(event),
  faint: event.flags.some((flag) => flag !== "uncertain"),
  label: event.text.replace(/\s+/g, " ") + (event.flags.length ? ` (${event.flags.join(", ")})` : ""),
  from: event.earliest && event.latest ? Date.parse(event.earliest) : null, to: Date.parse(event.latest),
}));
const arcs = links.map((link) => ({
  n: link.n, a: link.source.row, b: link.target.row, chance: link.chance,
  together: link.source.moment === link.target.moment, title: `${worded(link)} · ${sureness(link)}`,
}));
timelineChart(byId("timeline"), rows, arcs).then((view) => {
  timeline = view;
  view.addEventListener("click", (_, item) => {
    if (item?.mark.name === "grip") showLink(links[item.datum.n]);
    if (item?.mark.name === "band") showEvent(events[item.datum.row]);
  });
});
