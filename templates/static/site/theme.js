// Runs before the first paint, so that a chosen theme does not flash. Without it the system's theme applies.
"use strict";
(() => {
  const root = document.documentElement;
  const KEY = "cudagen-theme";
  try {
    const stored = localStorage.getItem(KEY);
    if (stored) root.dataset.theme = stored;
  } catch {} // a browser may deny storage to local files

  addEventListener("DOMContentLoaded", () => {
    const isDark = () =>
      root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const button = Object.assign(document.createElement("button"), { id: "theme", title: "Switch the theme" });
    button.setAttribute("aria-label", "Dark theme");
    button.setAttribute("aria-pressed", isDark());
    button.addEventListener("click", () => {
      root.dataset.theme = isDark() ? "light" : "dark";
      button.setAttribute("aria-pressed", isDark());
      try {
        localStorage.setItem(KEY, root.dataset.theme);
      } catch {}
    });
    document.querySelector(".menu").before(button);
    for (const link of document.querySelectorAll("#sidebar a")) {
      if (link.href === location.href.split("#")[0]) link.setAttribute("aria-current", "page");
    }
  });
})();
