// The page's script is this file, and after it the others that html.py lists.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const filters = byId("filters");

// The address holds the filters and the build of reproducers in its query, and what was opened last in its fragment.

const chosen = (name) => new URLSearchParams(location.search).getAll(name);

function setAddress(parts) {
  history.replaceState(null, "", Object.assign(new URL(location), parts));
}
