// Runs before the first paint, so that a chosen theme does not flash. Without it the system's theme applies.
"use strict";
(() => {
  const root = document.documentElement;
  const KEY = "cudagen-theme";
  const button = Object.assign(document.createElement("button"), { id: "theme", title: "Switch the theme" });
  const isDark = () =>
    root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

  function apply(theme) {
    if (theme) root.dataset.theme = theme;
    button.setAttribute("aria-pressed", isDark());
  }

  function restore() {
    let stored = document.cookie.match(`${KEY}=(dark|light)`)?.[1];
    try {
      stored ??= localStorage.getItem(KEY);
    } catch {} // a browser may deny storage to local files
    apply(stored);
  }

  restore();
  // A page that comes back from the back/forward cache runs no script anew, and another tab may have chosen too.
  addEventListener("pageshow", restore);
  addEventListener("storage", restore);

  button.setAttribute("aria-label", "Dark theme");
  button.addEventListener("click", () => {
    apply(isDark() ? "light" : "dark");
    // For local files, Firefox has one storage for each file, and Chromium has no cookies.
    if (location.protocol === "file:") document.cookie = `${KEY}=${root.dataset.theme}; path=/; max-age=34560000; samesite=lax`;
    try {
      localStorage.setItem(KEY, root.dataset.theme);
    } catch {}
  });
  addEventListener("DOMContentLoaded", () => {
    document.querySelector(".menu").before(button);
    const sidebar = document.getElementById("sidebar");
    for (const link of sidebar.querySelectorAll("a")) {
      if (link.href === location.href.split("#")[0]) link.setAttribute("aria-current", "page");
    }
    sidebar.addEventListener("click", (event) => event.target.href && sidebar.togglePopover(false));
  });
})();
