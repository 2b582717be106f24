// Two behaviours that the theme lacks.
(() => {
  "use strict";
  // Close a phone's drawer when one of its links is tapped, even a link within the page.
  document.addEventListener(
    "click",
    (event) => event.target.closest("dialog[open] a[href]")?.closest("dialog").close(),
    true,
  );

  // Print in the light theme, and restore the screen's theme afterwards.
  const dataset = document.documentElement.dataset;
  let screenTheme;
  addEventListener("beforeprint", () => {
    screenTheme ??= dataset.theme;
    dataset.theme = "light";
  });
  addEventListener("afterprint", () => {
    [dataset.theme, screenTheme] = [screenTheme ?? dataset.theme, undefined];
  });
})();
