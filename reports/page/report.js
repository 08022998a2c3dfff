const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const filters = byId("filters");

// The address holds the filters in its query, and what was opened last in its fragment.

const chosen = (name) => new URLSearchParams(location.search).getAll(name);

function setAddress(parts) {
  history.replaceState(null, "", Object.assign(new URL(location), parts));
}

// Reproducers. packing.py describes their format.

async function unpack(pack) {
  const bytes = ({ value }) => Uint8Array.from(atob(value), (char) => char.charCodeAt(0));
  const packed = new Blob([byId(`primer:${pack.dataset.primer}`), pack].map(bytes));
  const text = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return JSON.parse(text.split("\n").at(-1));
}

async function copy(code, button) {
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard API.
    getSelection().selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
}

async function showReproducer(holder) {
  const [oracle, code, copier, saver] = ["select", "pre", ".copy", ".save"].map((each) => holder.querySelector(each));
  const pack = all("data", holder)[oracle.selectedIndex];
  const texts = await unpack(pack);
  if (pack.dataset.oracle !== oracle.value) return; // Another was chosen meanwhile.
  const tab = holder.querySelector("[aria-pressed=true]");
  code.textContent = texts[tab.value];
  copier.textContent = "Copy";
  URL.revokeObjectURL(saver.href);
  saver.href = URL.createObjectURL(new Blob([code.textContent]));
  saver.download = tab.dataset.file;
}

function addToolbar(holder) {
  holder.append(byId("reproducer").content.cloneNode(true));
  const oracle = holder.querySelector("select");
  oracle.append(...all("data", holder).map(({ dataset }) => new Option(dataset.oracle, dataset.oracle)));
  oracle.hidden = oracle.length < 2;
  oracle.onchange = () => showReproducer(holder);
  const tabs = all("[data-file]", holder);
  for (const tab of tabs) {
    tab.ariaPressed = tab === tabs[0];
    tab.onclick = () => {
      for (const each of tabs) each.ariaPressed = each === tab;
      showReproducer(holder);
    };
  }
  holder.querySelector(".copy").onclick = ({ target }) => copy(holder.querySelector("pre"), target);
}

function openReproducers(finding) {
  const holder = finding.querySelector(".repro:has(data)");
  if (!holder) return;
  if (!holder.querySelector("pre")) addToolbar(holder);
  const oracle = holder.querySelector("select");
  const wanted = [...oracle.options].filter(({ value }) => chosen("oracle").includes(value));
  if (wanted.length && !wanted.some((option) => option.selected)) wanted[0].selected = true;
  showReproducer(holder);
}

// Search and filters. Choices in one menu add up, and menus narrow each other.

const FIELDS = ["text", "domain", "op", "kind", "oracle", "state"];
const MOST_UNFOLDED = 200;
const searchTexts = new Map();
const openAtFirst = new Set(all(".tier[open]"));

function searchText(finding) {
  if (!searchTexts.has(finding)) {
    const parts = [finding.closest(".cause")?.querySelector("b"), ...all(":scope > summary, :scope > div > :not(.repro)", finding)];
    searchTexts.set(finding, parts.map((part) => part?.textContent).join(" ").toLowerCase());
  }
  return searchTexts.get(finding);
}

function matcher() {
  const choices = Object.fromEntries(FIELDS.map((name) => [name, chosen(name)]));
  const words = choices.text.join(" ").toLowerCase().match(/\S+/g) ?? [];
  const oracles = all("[name=oracle]", filters).map(({ value }) => value);
  const allows = (name, ...values) => !choices[name].length || values.some((each) => choices[name].includes(each));
  const allowsOn = ([number, ...states]) => allows("oracle", oracles[number]) && allows("state", ...states);
  return (finding) =>
    ["domain", "op", "kind"].every((name) => allows(name, finding.dataset[name])) &&
    finding.dataset.on.split(" ").some((each) => allowsOn(each.split(":"))) &&
    words.every((word) => searchText(finding).includes(word));
}

// Hides a tier or a cause that has nothing left, and returns how many of its members remain.
function recount(list, selector, noun) {
  const members = all(selector, list);
  const shown = members.filter((each) => !each.hidden).length;
  const whole = counted(members.length, noun);
  list.querySelector(".count").textContent = shown < members.length ? `${shown} of ${whole}` : whole;
  list.hidden = !shown;
  return shown;
}

function showChoices() {
  for (const box of all("[type=checkbox]", filters)) box.checked = chosen(box.name).includes(box.value);
  for (const menu of all(".menu")) menu.querySelector("b").textContent = chosen(menu.querySelector("input").name).join(", ");
  filters.elements.text.value = chosen("text").join(" ");
}

let appliedQuery;
function applyFilters() {
  if (!filters || appliedQuery === location.search) return;
  appliedQuery = location.search;
  const findings = all(".finding");
  const matches = matcher();
  for (const finding of findings) finding.hidden = !matches(finding);
  const shown = findings.filter((each) => !each.hidden).length;
  const isFiltered = FIELDS.some((name) => chosen(name).length);
  let causes = 0;
  for (const cause of all(".cause")) cause.open = recount(cause, ".finding", "finding") && isFiltered && shown <= MOST_UNFOLDED;
  for (const tier of all(".tier")) {
    causes += recount(tier, ":scope > details", "cause");
    tier.open = isFiltered || openAtFirst.has(tier);
  }
  const summary = `${shown} of ${counted(findings.length, "finding")}, in ${counted(causes, "cause")}.`;
  byId("findings").querySelector("output").textContent = !isFiltered ? "" : shown ? summary : "No findings match.";
  for (const finding of all(".finding[open]:not([hidden])")) openReproducers(finding);
}

function setFilters(entries, hash) {
  const others = [...new URLSearchParams(location.search)].filter(([name]) => !FIELDS.includes(name));
  setAddress({ search: new URLSearchParams([...others, ...entries.filter(([, value]) => value)]), hash });
  showChoices();
  applyFilters();
}

if (filters) {
  filters.hidden = false;
  filters.oninput = () => setFilters([...new FormData(filters)], "findings");
  filters.onsubmit = (event) => event.preventDefault();
  byId("clear").onclick = () => setFilters([], "findings");
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") document.querySelector(".menu[open] summary")?.click();
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("[type=search], select")) return;
    event.preventDefault();
    filters.elements.text.focus();
  });
}

// Links

function fragment() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1); // A percent sign that escapes nothing stands for itself.
  }
}

function followAddress() {
  if (filters) showChoices();
  applyFilters();
  const name = fragment();
  // An id that is no finding of this run may be a fixed or a folded one.
  const target = byId(name) ?? document.querySelector(`[data-id="${CSS.escape(name)}"]`);
  byId("message").hidden = Boolean(target || !name);
  byId("message").textContent = `This page has no finding or section named “${name}”.`;
  if (!target) return;
  if (target.closest("[hidden]") && filters) setFilters([], location.hash);
  for (let each = target; each; each = each.parentElement) if (each.matches("details")) each.open = true;
  target.scrollIntoView();
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
}

addEventListener("click", ({ target }) => {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
  byId("message").hidden = true;
  const row = target.closest(":is(.finding, .cause, .operator) > summary")?.parentElement;
  if (row && !row.open) setAddress({ hash: encodeURI(row.id) });
  else if (row?.id === fragment()) setAddress({ hash: row.closest("section").id });
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The browser itself would do nothing for a link to the fragment that it is already at.
  event.preventDefault();
  history.pushState(null, "", link.hash);
  if ("filter" in link.dataset) setFilters([...new URLSearchParams(link.dataset.filter)], link.hash);
  followAddress();
});

addEventListener("toggle", ({ target }) => target.matches(".finding[open]") && openReproducers(target), true);
for (const event of ["load", "popstate"]) addEventListener(event, followAddress);
