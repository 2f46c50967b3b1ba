"use strict";
const PAGE = 10; // rows shown at first; "Show more" adds four times as many
const data = JSON.parse(document.getElementById("data").textContent);

// Labels reach the page only as text nodes, through this function.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const label = (text) => (text === null ? element("small", "", "no partner") : element("bdi", "", text));
const chip = (...children) => element("span", "chip", ...children);
const named = (place) => (place === null ? null : data.labels[place]);
const twoPlaces = (chance) => (Math.floor(chance * 100 + 1e-6) / 100).toFixed(2);

function confidenceCell(chance) {
  const meter = Object.assign(element("meter"), { value: chance, low: 0, high: data.sure - 1e-6, optimum: 1 });
  return [twoPlaces(chance), meter];
}

// A section's search box, filter, table and "Show more". Returns a function that shows one row alone.
function searchable(id, rows, cells) {
  const part = (selector) => document.querySelector(`#${id} ${selector}`);
  const [search, filter, more] = [part("input"), part("select"), part("button")];
  const headings = [...part("thead tr").cells].map((cell) => cell.textContent);
  let found, shown;

  function show(count) {
    shown = Math.min(count, found.length);
    const lines = found.slice(0, shown).map((row) => {
      const line = element("tr", "", ...cells(row).map((content) => element("td", "", ...content)));
      headings.forEach((heading, column) => (line.cells[column].dataset.heading = heading));
      return line;
    });
    part("tbody").replaceChildren(...lines);
    part("[role=status]").textContent = found.length
      ? `Showing ${shown.toLocaleString("en")} of ${found.length.toLocaleString("en")}.`
      : "No such row on this page.";
    more.hidden = shown === found.length;
  }

  function update() {
    const query = search.value.trim().toLowerCase();
    const has = (row, test) => row.names.some((name) => name !== null && test(name.toLowerCase()));
    const exact = (row) => has(row, (name) => name === query);
    found = rows.filter((row) => [row.kind, "all"].includes(filter.value));
    if (query) {
      found = found.filter((row) => has(row, (name) => name.includes(query)));
      found = [...found.filter(exact), ...found.filter((row) => !exact(row))];
    }
    show(PAGE);
  }

  search.addEventListener("input", update);
  filter.addEventListener("change", update);
  more.addEventListener("click", () => show(shown + 4 * PAGE));
  update();
  return (row) => {
    [search.value, filter.value, found] = [row.names.find((name) => name !== null), "all", [row]];
    show(1);
    search.scrollIntoView({ block: "center" });
  };
}

const pairs = data.rows.map(([a, b, chance, alternatives, supported, neighbours, support]) => {
  const kind = a === null || b === null ? "alone" : chance >= data.sure ? "sure" : "unsure";
  return { names: [named(a), named(b)], kind, chance, alternatives, supported, neighbours, support };
});

function pairCells(row) {
  const paired = row.kind !== "alone";
  const alternatives = row.alternatives.map(([b, chance]) =>
    chip(label(named(b)), " ", element("small", "", chance.toFixed(2))),
  );
  const support = [
    element("small", "", `${row.supported} of ${row.neighbours} neighbours `),
    ...row.support.map(([a, b]) => chip(label(named(a)), " = ", label(named(b)))),
    row.supported > row.support.length ? "…" : "",
  ];
  const assessment = row.chance === null ? [] : [paired ? confidenceCell(row.chance) : [], alternatives];
  return [...row.names.map((name) => [label(name)]), ...assessment, paired ? support : []];
}

const link = ` ${document.querySelector("#edges table").dataset.link} `;
const edges = data.edges.map(([kind, ...rest]) => ({ kind, names: rest.slice(0, 4), chance: rest[4] }));

function edgeCells({ kind, names, chance }) {
  const ends = [0, 2].map((start) => [label(names[start]), link, label(names[start + 1])]);
  return [[element("span", kind, kind)], ...ends, ...(chance === undefined ? [] : [confidenceCell(Number(chance))])];
}

const showPair = searchable("pairs", pairs, pairCells);
searchable("edges", edges, edgeCells);

const circles = [...document.querySelectorAll("circle")];
for (const circle of circles) {
  const row = pairs[circle.dataset.row];
  if (!row) continue;
  const title = circle.appendChild(document.createElementNS(circle.namespaceURI, "title"));
  title.textContent = row.names.map((name) => name ?? "no partner").join(" = ");
  circle.addEventListener("click", () => showPair(row));
  circle.addEventListener("mouseenter", () =>
    circles.forEach((other) => other.classList.toggle("picked", other.dataset.row === circle.dataset.row)),
  );
}
