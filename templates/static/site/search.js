// The search box. The index is loaded when the box is first used.
(() => {
  const top = new URL(".", document.currentScript.src);
  const FIRST_SHOWN = 40;
  const MORE_SHOWN = 300;

  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  const input = element("input", {
    id: "search", type: "search", role: "combobox", placeholder: "Search names, values and errors", autocomplete: "off",
    autocapitalize: "off", spellcheck: "false", "aria-label": "Search", "aria-controls": "results",
    "aria-expanded": "false", "aria-autocomplete": "list",
  });
  const results = element("div", { id: "results", role: "listbox", "aria-label": "Results", tabindex: "-1", hidden: "" });
  const status = element("p", { id: "search-status", role: "status" });
  const panel = element("div", { class: "found" }, status, results);
  const box = element("div", { class: "search", role: "search" }, input, element("kbd", {}, "/"), panel);
  document.querySelector(".brand").after(box);

  let entries = null;
  let loading = false;
  let isOpen = false;
  let found = [];
  let selected = 0;
  let enterIsWaiting = false;

  function load() {
    if (entries || loading) return;
    loading = true;
    const script = element("script", { src: new URL("search-index.js", top) });
    const finish = () => {
      loading = false;
      script.remove();
      entries = window.searchIndex ? cudagenMatching.entriesOf(window.searchIndex) : null;
      if (isOpen) update();
      if (enterIsWaiting) results.children[0]?.click();
      enterIsWaiting = false;
    };
    script.addEventListener("load", finish);
    script.addEventListener("error", finish);
    document.head.append(script);
  }

  function option({ name, kind, path, summary, value, place }, at) {
    return element(
      "a", { id: `result-${at}`, role: "option", href: new URL(path, top), tabindex: "-1" },
      element("span", { class: `kind ${kind}` }, kind.replace("-", " ")),
      element("b", {}, name, value && element("span", { class: "n" }, ` = ${value}`)),
      element("small", {}, summary ? `${place} · ${summary}` : place),
    );
  }

  // Adds the results from `start` on, and after them the offer of the rest.
  function append(start, count) {
    const end = start + count;
    results.append(...found.slice(start, end).map((entry, at) => option(entry, start + at)));
    const rest = found.length - end;
    if (rest > 0) {
      const text = rest <= MORE_SHOWN ? `Show the other ${rest}` : `Show ${MORE_SHOWN} of the other ${rest}`;
      const more = element("a", { id: "result-more", class: "more", role: "option" }, text);
      more.addEventListener("click", () => {
        more.remove();
        append(end, MORE_SHOWN);
      });
      results.append(more);
    }
    select(start);
  }

  function show(matches, message) {
    found = matches;
    results.replaceChildren();
    results.hidden = !found.length;
    status.textContent = message;
    panel.classList.toggle("open", message !== "");
    input.setAttribute("aria-expanded", found.length > 0);
    input.removeAttribute("aria-activedescendant");
    append(0, FIRST_SHOWN);
  }

  function close() {
    isOpen = enterIsWaiting = false;
    show([], "");
  }

  function update() {
    isOpen = true;
    const query = input.value.trim();
    if (!query) return show([], "");
    if (!entries) return show([], loading ? "Loading the index…" : "Search failed: search-index.js could not be loaded.");
    const matches = cudagenMatching.find(entries, query);
    const count = matches.length === 1 ? "1 result" : `${matches.length} results`;
    show(matches, matches.length ? count : "Nothing has this name, value or summary.");
  }

  function select(at) {
    const options = results.children;
    if (!options.length) return;
    options[selected]?.removeAttribute("aria-selected");
    selected = (at + options.length) % options.length;
    const chosen = options[selected];
    chosen.setAttribute("aria-selected", "true");
    input.setAttribute("aria-activedescendant", chosen.id);
    // By hand, because scrollIntoView may move the page as well.
    const lowest = chosen.offsetTop + chosen.offsetHeight - results.clientHeight;
    results.scrollTop = selected ? Math.min(chosen.offsetTop, Math.max(results.scrollTop, lowest)) : 0;
  }

  for (const type of ["focus", "input", "click"]) {
    input.addEventListener(type, () => {
      load();
      update();
    });
  }
  input.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (isOpen) select(selected + (event.key === "ArrowDown" ? 1 : -1));
      else update();
    } else if (event.key === "Enter") {
      enterIsWaiting = loading;
      results.children[selected]?.click();
    } else if (event.key === "Escape") {
      event.preventDefault(); // which would clear the box, and so open the list again
      input.blur();
    }
  });
  input.addEventListener("blur", close);
  // A press in the list leaves the focus in the box, so that the list is still there for the click.
  panel.addEventListener("mousedown", (event) => event.preventDefault());
  results.addEventListener("click", (event) => {
    // Later, because a link that has left the page is not followed.
    if (event.target.closest("[href]")) setTimeout(() => input.blur());
  });
  addEventListener("pagehide", () => input.blur());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus({ preventScroll: true });
    input.select();
  });
})();
