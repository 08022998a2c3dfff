// Reproducers. packing.py describes their format.

const fromBase64 = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

async function unpack(pack) {
  const packed = new Blob([byId(`primer:${pack.dataset.primer}`).value, pack.value].map(fromBase64));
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
  const [build, code, copier, saver] = ["select", "pre", ".copy", ".save"].map((each) => holder.querySelector(each));
  const pack = all("data", holder)[build.selectedIndex];
  const texts = await unpack(pack);
  if (pack.dataset.oracle !== build.value) return; // Another was chosen meanwhile.
  const tab = holder.querySelector("[aria-pressed=true]");
  code.textContent = texts[tab.value];
  copier.textContent = "Copy";
  URL.revokeObjectURL(saver.href);
  holder.querySelector("[value=ms]").hidden = !texts.ms;
  const file = tab.value === "ms" ? fromBase64(texts.zip ?? "") : code.textContent;
  saver.hidden = !file.length;
  saver.href = URL.createObjectURL(new Blob([file]));
  saver.download = tab.dataset.file;
  const link = holder.closest(".finding").querySelector(".share");
  if (link && build.length > 1) link.setAttribute("href", `?${new URLSearchParams({ build: build.value })}${link.hash}`);
}

function addToolbar(holder) {
  holder.append(byId("reproducer").content.cloneNode(true));
  const build = holder.querySelector("select");
  build.append(...all("data", holder).map(({ dataset }) => new Option(dataset.oracle, dataset.oracle)));
  build.hidden = build.length < 2;
  build.onchange = () => {
    const query = new URLSearchParams(location.search);
    query.set("build", build.value);
    setAddress({ search: query, hash: encodeURI(holder.closest(".finding").id) });
    showReproducer(holder);
  };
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
  const build = holder.querySelector("select");
  const offered = [...build.options].map(({ value }) => value);
  const wanted = [...chosen("build"), ...chosen("oracle")].find((name) => offered.includes(name));
  if (wanted) build.value = wanted;
  showReproducer(holder);
}
