const search = document.getElementById("node-search");
const rows = [...document.querySelectorAll("#nodes tbody tr")];
const count = document.querySelector("#nodes output");
const MOST_SHOWN = 200;

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = rows.filter((row) => words.every((word) => row.textContent.toLowerCase().includes(word)));
  // A name that is typed whole must not drown among the longer ones that contain it.
  const exact = matches.filter((row) => row.cells[0].textContent === search.value.trim());
  const shown = new Set([...exact, ...matches].slice(0, MOST_SHOWN));
  for (const row of rows) row.hidden = !shown.has(row);
  const more = matches.length > shown.size ? `; the first ${shown.size} are shown` : "";
  count.textContent = matches.length ? `${matches.length} of ${rows.length} nodes${more}.` : "The model has no such node.";
}

search.hidden = false;
search.addEventListener("input", filter);
filter();
