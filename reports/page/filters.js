// Search and filters. Choices in one menu add up, and menus narrow each other.

const FIELDS = ["text", "domain", "op", "kind", "oracle", "state", "reach"];
const STANDINGS = ["new", "known", "unadopted"];
// What a finding says for itself. Labels and links are the same in all of them.
const SEARCHED = ".id, .gist, .fault, .tag, .rule, .call, dd, .remarks li:not(.hint)";
const MOST_UNFOLDED = 200;
const MOST_OPERATOR_HITS = 10;
const searchTexts = new Map();
const openAtFirst = new Set(all(".tier[open]"));

const wordsOf = (text) => text.toLowerCase().match(/\S+/g) ?? [];
const hasAll = (text, words) => words.every((word) => text.toLowerCase().includes(word));
const filterEntries = () => FIELDS.flatMap((name) => chosen(name).map((value) => [name, value]));

function searchText(finding) {
  if (!searchTexts.has(finding)) {
    const parts = [finding.closest(".cause")?.querySelector("b"), ...all(SEARCHED, finding)];
    searchTexts.set(finding, parts.map((part) => part?.textContent).join(" "));
  }
  return searchTexts.get(finding);
}

// Returns a function that gives those of a finding's builds that are left by the filters, the most urgent first.
function matcher() {
  const choices = Object.fromEntries(FIELDS.map((name) => [name, chosen(name)]));
  const words = wordsOf(choices.text.join(" "));
  const oracles = all("[name=oracle]", filters).map(({ value }) => value);
  const allows = (name, ...values) => !choices[name].length || values.some((each) => choices[name].includes(each));
  return (finding) => {
    const builds = finding.dataset.on
      .split(",")
      .map((each) => each.split(":"))
      .map(([number, standing, ...marks]) => ({ oracle: oracles[number], standing, marks }))
      .filter(({ oracle }) => allows("oracle", oracle));
    const matches =
      builds.length &&
      allows("state", builds[0].standing, ...builds.flatMap(({ marks }) => marks)) &&
      ["domain", "op", "kind", "reach"].every((name) => allows(name, finding.dataset[name])) &&
      (!words.length || hasAll(searchText(finding), words));
    return matches ? builds : [];
  };
}

// A row's badge and tags speak only of the builds that are left.
function relabel(row, builds) {
  row.hidden = !builds.length;
  if (row.hidden) return;
  const summary = row.querySelector("summary");
  const standing = STANDINGS.find((each) => builds.some((build) => build.standing === each));
  Object.assign(summary.querySelector(".badge"), { className: `badge ${standing}`, textContent: standing });
  for (const tag of all(".build", summary)) tag.hidden = !builds.some(({ oracle }) => oracle === tag.dataset.oracle);
}

// Rewrites the count of a tier or a cause, and returns the members that remain.
function recount(list, noun) {
  const members = all(":scope > details", list);
  const shown = members.filter((each) => !each.hidden);
  const whole = counted(members.length, noun);
  list.querySelector(".count").textContent = shown.length < members.length ? `${shown.length} of ${whole}` : whole;
  return shown;
}

function recountTier(tier) {
  const causes = recount(tier, "cause");
  tier.hidden = !causes.length;
  const badge = tier.querySelector(":scope > summary .badge");
  if (badge) {
    const count = causes.filter((cause) => cause.querySelector(":scope > summary .badge.new")).length;
    Object.assign(badge, { textContent: `${count} new`, hidden: !count });
  }
  return causes.length;
}

// An operator without findings has no row among them, so the search shows a copy of its row under Operators.
function showOperatorHits(listedFindings) {
  const words = wordsOf(chosen("text").join(" "));
  const listed = new Set(listedFindings.map(({ dataset }) => dataset.op));
  const nameOf = (row) => row.id.slice("op:".length);
  const isWanted = (name) => (words.length ? hasAll(name, words) : chosen("op").includes(name));
  const rows = all(".operator").filter((row) => isWanted(nameOf(row)) && !listed.has(nameOf(row)));
  rows.sort((first, second) => first.id.length - second.id.length);
  const links = rows.slice(0, MOST_OPERATOR_HITS).map((row) => {
    const link = Object.assign(document.createElement("a"), { href: `#${encodeURI(row.id)}` });
    link.append(...row.querySelector("summary").cloneNode(true).children);
    return link;
  });
  byId("operator-hits").hidden = !links.length;
  if (links.length) byId("operator-hits").replaceChildren(document.querySelector(".heads").cloneNode(true), ...links);
}

function showChoices() {
  for (const box of all("[type=checkbox]", filters)) box.checked = chosen(box.name).includes(box.value);
  for (const menu of all(".menu")) {
    menu.querySelector("b").textContent = all("label:has(:checked)", menu).map((label) => label.textContent).join(", ");
  }
  filters.elements.text.value = chosen("text").join(" ");
}

let appliedFilters;
function applyFilters() {
  const entries = filterEntries();
  if (appliedFilters === JSON.stringify(entries)) return;
  appliedFilters = JSON.stringify(entries);
  const isFiltered = entries.length > 0;
  const findings = all(".finding");
  const buildsLeft = matcher();
  const builds = new Map(findings.map((finding) => [finding, buildsLeft(finding)]));
  for (const finding of findings) relabel(finding, builds.get(finding));
  const shown = findings.filter((each) => !each.hidden);
  for (const cause of all(".cause")) {
    relabel(cause, recount(cause, "finding").flatMap((finding) => builds.get(finding)));
    cause.open = isFiltered && shown.length <= MOST_UNFOLDED;
  }
  let causes = 0;
  for (const tier of all(".tier")) {
    causes += recountTier(tier);
    tier.open = isFiltered || openAtFirst.has(tier);
  }
  const count = `${shown.length} of ${counted(findings.length, "finding")}, in ${counted(causes, "cause")}.`;
  const summary = shown.length ? count : "No findings match.";
  byId("findings").querySelector("output").textContent = isFiltered ? summary : "";
  showOperatorHits(shown);
  for (const finding of shown) if (finding.open) openReproducers(finding);
}

function setFilters(entries, hash) {
  const query = new URLSearchParams(entries.filter(([, value]) => value));
  // A build that was chosen for reproducers gives way to the filter on builds.
  if (!query.has("oracle")) for (const build of chosen("build")) query.set("build", build);
  setAddress({ search: query, hash });
  showChoices();
  applyFilters();
}

function closeOtherMenus({ target }) {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
}

function setUpMenuSearch(search) {
  const menu = search.closest(".menu");
  search.oninput = (event) => {
    event.stopPropagation();
    for (const label of all("label", menu)) label.hidden = !hasAll(label.textContent, wordsOf(search.value));
  };
  menu.ontoggle = () => {
    if (menu.open && document.activeElement === menu.querySelector("summary")) search.focus();
  };
}

function onKey(event) {
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.querySelector("summary").focus();
    menu.open = false;
  } else if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("[type=search], select")) {
    event.preventDefault();
    filters.elements.text.focus();
  }
}

if (filters) {
  filters.hidden = false;
  filters.oninput = () => setFilters([...new FormData(filters)], "findings");
  filters.onsubmit = (event) => event.preventDefault();
  byId("clear").onclick = () => setFilters([], "findings");
  all(".menu [type=search]").forEach(setUpMenuSearch);
  for (const event of ["click", "focusin"]) addEventListener(event, closeOtherMenus);
  addEventListener("keydown", onKey);
}
