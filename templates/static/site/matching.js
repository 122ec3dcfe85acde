// What a query finds in the index. It knows nothing of the page.
"use strict";
const cudagenMatching = (() => {
  const fold = (text) => text.toLowerCase().replace(/[_\s]/g, "");
  const NUMBER = /^(-?\d+|0x[\da-f]+)$/i;
  // The sorts of match, best first. Within one, short and well-known names come first.
  const [EXACT, FOLDED, PART, WORDS, MISSPELT, SUMMARY] = [0, 1, 2, 3, 4, 5].map((sort) => sort * 10000);
  const [STATUS, OTHER_NAME, FIELD] = [0, 2, 3];
  const NONE = -1;

  function entriesOf(rows) {
    const entries = [];
    const add = (name, kind, path, summary, value, rank, place, owners) =>
      entries.push({ name, kind, path, summary, value, rank, place, owners, key: fold(name), text: summary.toLowerCase() });
    for (const [name, kind, path, summary, value, rank, members = [], names = ""] of rows) {
      // The package's own names share a folder, where the file of a module's starts with the module.
      const [folder, file] = path.split("/");
      const module = folder !== "package-names" ? folder : file.startsWith(`${kind}.`) ? "package" : file.split(".")[0];
      add(name, kind, path, summary, value, rank, module, [fold(module)]);
      if (!members.length) continue;
      const sort = kind === "enum" ? "variant" : "field";
      const place = `${module}.${names.split(" ")[0]}`;
      const owners = [fold(module), ...names.split(" ").map((owner) => fold(owner.split(".").pop()))];
      const memberRank = sort === "field" ? FIELD : rank === STATUS ? STATUS : OTHER_NAME;
      for (const [member, about, number = ""] of members) {
        add(member, sort, `${path}#${sort}.${member}`, about, number, memberRank, place, owners);
      }
    }
    return entries;
  }

  // How many letters must be added, dropped, changed or swapped, if that is at most `most`.
  function edits(a, b, most) {
    if (Math.abs(a.length - b.length) > most) return Infinity;
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    if (at === a.length || at === b.length) return Math.abs(a.length - b.length);
    if (!most) return Infinity;
    const after = (left, right) => 1 + edits(a.slice(at + left), b.slice(at + right), most - 1);
    const swapped = a[at] === b[at + 1] && a[at + 1] === b[at];
    return Math.min(after(1, 0), after(0, 1), after(1, 1), swapped ? after(2, 2) : Infinity);
  }

  function byName(wanted) {
    const key = fold(wanted);
    const words = wanted.toLowerCase().split(/[_\s]+/).filter(Boolean);
    const phrase = wanted.toLowerCase();
    return (entry) => {
      const at = entry.key.indexOf(key);
      const order = entry.rank * 6 + entry.key.length + (at === 0 ? 0 : 4);
      // A field such as `memcpy` is seldom what that word asks for.
      if (at >= 0 && entry.kind === "field" && entry.name === entry.key) return PART + order;
      if (at >= 0) return order + (entry.name === wanted ? EXACT : entry.key === key ? FOLDED : PART);
      if (words.length > 1 && words.every((word) => entry.key.includes(word))) return WORDS + order;
      if (key.length < 3) return NONE;
      if (entry.text.includes(phrase)) return SUMMARY + order;
      const described = !wanted.includes("_") && words.every((word) => entry.text.includes(word) || entry.key.includes(word));
      return described ? SUMMARY + 1000 + order : NONE;
    };
  }

  function bySpelling(wanted) {
    const key = fold(wanted);
    const most = key.length < 4 ? 0 : key.length < 8 ? 1 : 2;
    return (entry) => {
      const count = edits(key, entry.key, most);
      return count <= most ? MISSPELT + 10 * count + entry.rank : NONE;
    };
  }

  function byValue(number) {
    const value = String(BigInt(number));
    return (entry) => (entry.value === value ? entry.rank : NONE);
  }

  // For a line of code or an error message: the names in it, in their order. A failing status is what a message is
  // about, so that comes first; the class of an exception is not.
  function byMention(names) {
    const places = new Map([...new Set(names)].map((name, at) => [name, at + 1]));
    return (entry) => {
      if (!places.has(entry.name) || entry.kind === "field") return NONE;
      if (entry.rank === STATUS && entry.kind === "variant") return 0;
      return 10 * places.get(entry.name) + entry.rank + (entry.kind === "class" ? PART : 0);
    };
  }

  function scored(entries, ...scores) {
    const found = [];
    for (const entry of entries) {
      for (const score of scores) {
        const distance = score(entry);
        if (distance === NONE) continue;
        found.push([distance, entry]);
        break;
      }
    }
    return found;
  }

  // One name with any qualifiers, or some words. A qualifier that names nothing, such as `cu`, is the reader's own.
  function lookUp(entries, query) {
    const [wanted, ...qualifiers] = query.split(/\.|::|->/).reverse();
    const owner = fold(qualifiers[0] ?? "");
    const inside = owner ? entries.filter((entry) => entry.owners.includes(owner)) : [];
    if (!wanted) return inside.length || !owner ? scored(inside, () => 0) : lookUp(entries, qualifiers[0]);
    const found = scored(inside, byName(wanted)).filter(([distance]) => distance < SUMMARY);
    if (found.length) return found;
    const anywhere = scored(entries, byName(wanted));
    return anywhere.some(([distance]) => distance < MISSPELT) ? anywhere : scored(entries, bySpelling(wanted), byName(wanted));
  }

  function candidates(entries, query) {
    if (NUMBER.test(query)) return scored(entries, byValue(query), byName(query));
    if (/^(?:[\w$.-]|::|->)+$/.test(query)) return lookUp(entries, query);
    const words = query.match(/-?0x[\da-f]+|[\w$]+|-\d+/gi) ?? [];
    const names = words.filter((word) => /[a-z][A-Z]|^[A-Z]{2}[a-z]|_/.test(word));
    const number = /error|status|code|result/i.test(query) && words.findLast((word) => NUMBER.test(word));
    const statuses = number ? scored(entries.filter((entry) => entry.rank === STATUS), byValue(number)) : [];
    const mentioned = scored(entries, byMention(names));
    const namesStatus = mentioned.some(([distance]) => distance === 0);
    if (statuses.length && !namesStatus) return [...statuses, ...mentioned];
    if (mentioned.length) return mentioned;
    const call = query.match(/([\w$.]+)\s*\(/);
    return lookUp(entries, call ? call[1] : query.replace(/[^\w$-]+/g, " ").trim());
  }

  function find(entries, query) {
    return candidates(entries, query).sort((a, b) => a[0] - b[0]).map(([, entry]) => entry);
  }

  return { entriesOf, find };
})();
