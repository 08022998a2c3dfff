// Links within the page: opening what they name, and keeping the address up to date.

function fragment() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1); // A percent sign that escapes nothing stands for itself.
  }
}

function reveal(target) {
  if (target.closest("[hidden]") && filters) setFilters([], location.hash);
  for (let each = target; each; each = each.parentElement) if (each.matches("details")) each.open = true;
  if (target.matches(".lists")) for (const list of all(":scope > .list", target)) list.open = true;
  if (target.matches(".finding")) openReproducers(target);
  target.scrollIntoView();
  const summary = target.querySelector(":scope > summary");
  if (!summary) target.tabIndex = -1; // So that Tab goes on from here.
  (summary ?? target).focus({ preventScroll: true });
}

function followAddress() {
  if (filters) {
    showChoices();
    applyFilters();
  }
  const name = fragment();
  // An id that is no finding of this run may be a fixed or a folded one.
  const target = byId(name) ?? document.querySelector(`[data-id="${CSS.escape(name)}"]`);
  byId("message").hidden = Boolean(target || !name);
  byId("message").textContent = `This page has no finding or section named “${name}”.`;
  if (target) reveal(target);
}

addEventListener("click", ({ target }) => {
  byId("message").hidden = true;
  const row = target.closest(":is(.finding, .cause, .operator) > summary")?.parentElement;
  if (row && !row.open) setAddress({ hash: encodeURI(row.id) });
  else if (row?.id === fragment()) setAddress({ hash: row.closest("section").id });
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#'], a[href^='?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The browser itself would load the page again for another query, and do nothing for the same fragment.
  event.preventDefault();
  history.pushState(null, "", link.href);
  followAddress();
});

addEventListener("toggle", ({ target }) => target.matches(".finding[open]") && openReproducers(target), true);
for (const event of ["load", "popstate"]) addEventListener(event, followAddress);
