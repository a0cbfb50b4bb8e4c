// The list of patients. Only a page of rows is ever drawn, however many there are.
const PAGE = 100;
const byId = (id) => document.getElementById(id);
const patients = JSON.parse(byId("data").textContent);
const searched = patients.map(([id, , , , , concepts]) => [id, ...concepts].join("\n").toLowerCase());
let shown = PAGE;

function draw() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = patients.filter((_, n) => words.every((word) => searched[n].includes(word)));
  byId("rows").replaceChildren();
  for (const [id, page, notes, events, dates, concepts] of found.slice(0, shown)) {
    const row = byId("rows").insertRow();
    const link = Object.assign(document.createElement("a"), { href: `patients/${page}.html`, textContent: id });
    for (const cell of [link, notes, events, [...new Set(dates)].join(" to "), concepts.join(", ")]) {
      row.insertCell().append(cell);
    }
  }
  byId("count").textContent = `${found.length.toLocaleString("en")} of ${patients.length.toLocaleString("en")} patients`;
  byId("more").hidden = found.length <= shown;
}

byId("search").addEventListener("input", () => { shown = PAGE; draw(); });
byId("more").addEventListener("click", () => { shown += PAGE; draw(); });
draw();
