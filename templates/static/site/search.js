// The search box. The index is loaded when the box is first used.
"use strict";
(() => {
  const top = new URL(".", document.currentScript.src);
  const MOST_SHOWN = 40;
  const fold = (text) => text.toLowerCase().replace(/[_\s]/g, "");

  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  const input = element("input", {
    id: "search", type: "search", role: "combobox", placeholder: "Search", autocomplete: "off",
    autocapitalize: "off", spellcheck: "false", "aria-label": "Search", "aria-controls": "results",
    "aria-expanded": "false", "aria-autocomplete": "list",
  });
  const results = element("div", { id: "results", role: "listbox", "aria-label": "Results", tabindex: "0", hidden: "" });
  const status = element("p", { id: "search-status", role: "status" });
  const box = element("div", { class: "search", role: "search" }, input, element("kbd", {}, "/"), results, status);
  document.querySelector(".brand").after(box);

  let entries = null;
  let loading = false;
  let selected = 0;
  let enterIsWaiting = false;

  function load() {
    if (loading) return;
    loading = true;
    const script = element("script", { src: new URL("search-index.js", top) });
    script.addEventListener("load", () => {
      entries = window.searchIndex.flatMap(expand);
      update();
      if (enterIsWaiting) results.children[0]?.click();
    });
    document.head.append(script);
  }

  function expand([name, kind, path, summary, value, rank, members]) {
    const module = path.split("/")[0];
    const sort = kind === "enum" ? "variant" : "field";
    return [
      { name, kind, path, summary, value, rank, place: module, key: fold(name) },
      ...members.map(([member, summary, value = ""]) => ({
        name: member, kind: sort, path: `${path}#${sort}.${member}`, summary, value,
        rank: sort === "field" ? 3 : Math.min(rank, 1) * 2, place: `${module}.${name}`, key: fold(member),
      })),
    ];
  }

  // Lower is better: the very name or value, then a part of the name, then all the words in any order.
  // Within each, short and well-known names come first.
  function matcher(query) {
    const [, owner, wanted] = query.match(/^(?:(.*)(?:\.|::))?(.*)$/);
    const [key, place] = [fold(wanted), fold(owner ?? "")];
    const words = wanted.toLowerCase().split(/[_\s]+/).filter(Boolean);
    const number = /^(-?\d+|0x[\da-f]+)$/i.test(query) ? String(BigInt(query)) : null;
    return (entry) => {
      if (entry.value === number) return entry.rank;
      const at = entry.key.indexOf(key);
      if (at < 0 && !(words.length > 1 && words.every((word) => entry.key.includes(word)))) return -1;
      if (place && !fold(entry.place).includes(place)) return -1;
      const closeness = entry.name === wanted ? 0 : entry.key === key ? 1 : at >= 0 ? 2 : 3;
      return closeness * 1000 + entry.rank * 6 + entry.key.length + (at === 0 ? 0 : 4);
    };
  }

  function find(query) {
    const score = matcher(query);
    const found = [];
    for (const entry of entries) {
      const distance = score(entry);
      if (distance >= 0) found.push([distance, entry]);
    }
    return found.sort((a, b) => a[0] - b[0]).slice(0, MOST_SHOWN).map(([, entry]) => entry);
  }

  function option({ name, kind, path, summary, value, place }, at) {
    return element(
      "a", { id: `result-${at}`, role: "option", href: new URL(path, top), tabindex: "-1" },
      element("span", { class: `kind ${kind}` }, kind),
      element("b", {}, name, value && element("span", { class: "n" }, ` = ${value}`)),
      element("small", {}, summary ? `${place} · ${summary}` : place),
    );
  }

  function show(options, message = "") {
    results.replaceChildren(...options);
    results.hidden = !options.length;
    status.textContent = message;
    input.setAttribute("aria-expanded", options.length > 0);
    input.removeAttribute("aria-activedescendant");
    select(0);
  }

  function update() {
    const query = input.value.trim();
    if (!entries || !query) return show([]);
    const found = find(query);
    show(found.map(option), found.length ? "" : "Nothing has this name or value.");
  }

  function select(at) {
    const options = results.children;
    if (!options.length) return;
    options[selected]?.removeAttribute("aria-selected");
    selected = (at + options.length) % options.length;
    options[selected].setAttribute("aria-selected", "true");
    options[selected].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[selected].id);
  }

  for (const type of ["focus", "input"]) {
    input.addEventListener(type, () => {
      load();
      update();
    });
  }
  input.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      select(selected + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Enter") {
      enterIsWaiting = !entries;
      results.children[selected]?.click();
    } else if (event.key === "Escape") {
      show([]);
      input.blur();
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  document.addEventListener("click", (event) => {
    if (event.target === input) return;
    // Later, because a link that has left the page is not followed.
    setTimeout(() => document.activeElement === input || show([]));
    input.blur();
  });
})();
