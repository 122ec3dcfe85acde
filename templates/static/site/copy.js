// A copy button on each block of Python.
for (const figure of document.querySelectorAll("figure.python")) {
  const code = figure.querySelector("pre");
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(`${code.textContent}\n`);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  figure.querySelector("figcaption").append(button);
}
