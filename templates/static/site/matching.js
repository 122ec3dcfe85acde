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

  // How many letters must be added, dropped, changed or swapped from `i` and `j` on, if that is at most `most`.
  function edits(a, b, most, i = 0, j = 0) {
    const longer = Math.abs(a.length - i - (b.length - j));
    if (longer > most) return Infinity;
    while (i < a.length && j < b.length && a.charCodeAt(i) === b.charCodeAt(j)) i++, j++;
    if (i === a.length || j === b.length) return longer;
    if (!most--) return Infinity;
    const swapped = a[i] === b[j + 1] && a[i + 1] === b[j] ? edits(a, b, most, i + 2, j + 2) : Infinity;
    return 1 + Math.min(edits(a, b, most, i + 1, j), edits(a, b, most, i, j + 1), edits(a, b, most, i + 1, j + 1), swapped);
  }

  function byName(wanted) {
    const key = fold(wanted);
    const words = wanted.toLowerCase().split(/[_\s]+/).filter(Boolean);
    const phrase = wanted.toLowerCase();
    // Summaries are the most text to go through, and a name with underscores or one word is sought there only whole.
    const inWords = words.length > 1 && !wanted.includes("_");
    return (entry) => {
      const at = entry.key.indexOf(key);
      const order = entry.rank * 6 + entry.key.length + (at === 0 ? 0 : 4);
      // A field such as `memcpy` is seldom what that word asks for.
      if (at >= 0 && entry.kind === "field" && entry.name === entry.key) return PART + order;
      if (at >= 0) return order + (entry.name === wanted ? EXACT : entry.key === key ? FOLDED : PART);
      if (words.length > 1 && words.every((word) => entry.key.includes(word))) return WORDS + order;
      if (key.length < 3) return NONE;
      if (entry.text.includes(phrase)) return SUMMARY + order;
      const described = inWords && words.every((word) => entry.text.includes(word) || entry.key.includes(word));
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

  function scored(entries, score) {
    const found = [];
    entries.forEach((entry) => {
      const distance = score(entry);
      if (distance !== NONE) found.push([distance, entry]);
    });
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
    return anywhere.some(([distance]) => distance < MISSPELT) ? anywhere : [...scored(entries, bySpelling(wanted)), ...anywhere];
  }

  function candidates(entries, query) {
    if (NUMBER.test(query)) return [...scored(entries, byValue(query)), ...scored(entries, byName(query))];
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

  // One letter matches nearly all entries, at few distances, so they are put into a pile for each and not sorted.
  function find(entries, query) {
    const piles = new Map();
    candidates(entries, query).forEach((found) => piles.get(found[0])?.push(found[1]) ?? piles.set(found[0], [found[1]]));
    return [...new Set([].concat(...[...piles.keys()].sort((a, b) => a - b).map((distance) => piles.get(distance))))];
  }

  return { entriesOf, find };
})();
