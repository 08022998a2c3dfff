const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filters = document.getElementById("filters");

// Reproducers

let unpacked;
function reproducers() {
  const packed = () => Uint8Array.from(atob(document.getElementById("reproducers").text), (c) => c.charCodeAt(0));
  unpacked ??= new Response(new Blob([packed()]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  return unpacked;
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

async function addReproducers(finding) {
  const holder = finding.querySelector(".repro");
  if (!holder) return;
  const byOracle = (await reproducers())[finding.id];
  if (holder.firstChild) return;
  holder.append(document.getElementById("reproducer").content.cloneNode(true));
  const [oracle, code, copier, saver] = ["select", "pre", ".copy", ".save"].map((each) => holder.querySelector(each));
  const tabs = all("[data-file]", holder);
  oracle.append(...Object.keys(byOracle).map((name) => new Option(name, name)));
  oracle.hidden = oracle.length < 2;
  const show = (chosen) => {
    for (const tab of tabs) tab.ariaPressed = tab === chosen;
    code.textContent = byOracle[oracle.value][chosen.value];
    copier.textContent = "Copy";
    URL.revokeObjectURL(saver.href);
    saver.href = URL.createObjectURL(new Blob([code.textContent]));
    saver.download = chosen.dataset.file;
    oracle.onchange = () => show(chosen);
  };
  for (const tab of tabs) tab.onclick = () => show(tab);
  copier.onclick = () => copy(code, copier);
  show(tabs[0]);
}

for (const finding of all(".finding")) {
  finding.addEventListener("toggle", () => finding.open && addReproducers(finding));
}

// Search and filters

const tiers = all(".tier").map((element) => ({
  element,
  wasOpen: element.open,
  findings: all(".finding", element).map((each) => [each, each.textContent.toLowerCase()]),
}));

function applyFilters() {
  const { text, op, kind, oracle, state } = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const isFiltered = Boolean(words.length || op || kind || oracle || state);
  const fits = ([number, ...states]) => (!oracle || oracle === number) && (!state || states.includes(state));
  let shown = 0;
  let total = 0;
  for (const { element, wasOpen, findings } of tiers) {
    for (const [finding, content] of findings) {
      const data = finding.dataset;
      finding.hidden = !(
        (!op || op === data.op) &&
        (!kind || kind === data.kind) &&
        data.on.split(" ").some((each) => fits(each.split(":"))) &&
        words.every((word) => content.includes(word))
      );
    }
    const count = findings.filter(([finding]) => !finding.hidden).length;
    element.querySelector(".count").textContent = isFiltered ? `${count} of ${findings.length}` : count;
    element.hidden = !count;
    element.open = isFiltered || wasOpen;
    shown += count;
    total += findings.length;
  }
  filters.querySelector("output").textContent = isFiltered ? `${shown} of ${total}` : "";
}

function setFilters(values) {
  for (const field of all("[name]", filters)) field.value = values[field.name] ?? "";
  applyFilters();
}

if (filters) {
  filters.hidden = false;
  filters.oninput = filters.onchange = applyFilters;
  filters.onsubmit = (event) => event.preventDefault();
  filters.onreset = () => setFilters({});
  for (const link of all("a[data-op], a[data-state]")) link.onclick = () => setFilters(link.dataset);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
    event.preventDefault();
    filters.elements.text.focus();
  });
}

// Links to a finding or a tier

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target?.matches("details")) return;
  if (target.hidden) setFilters({});
  target.open = true;
  if (target.matches(".finding")) target.parentElement.open = true;
  target.scrollIntoView();
  target.firstElementChild.focus({ preventScroll: true });
}

for (const event of ["load", "hashchange"]) addEventListener(event, () => reveal(location.hash));
// A second click on the same link changes no hash.
for (const link of all(".worst a, .tiers a")) link.onclick = () => reveal(link.hash);
