// Configures reveal.js and MathJax, and connects the sliders to them.
(() => {
  "use strict";
  const SLIDER_KEYS = ["ArrowUp", "ArrowDown", "Tab", "Shift"];

  // A slider's figure is drawn at its container's width, which is 0 until its slide is shown.
  function fitSliders() {
    window.dispatchEvent(new Event("resize"));
    for (const box of document.querySelectorAll(".slider")) {
      const { clientWidth, clientHeight } = box.parentElement;
      if (clientWidth) box.style.scale = Math.min(clientWidth / box.offsetWidth, clientHeight / box.offsetHeight);
    }
  }

  // reveal.js ignores keys while an input has the focus, so a slider keeps only SLIDER_KEYS.
  function releaseSlider(event) {
    if (event.target.matches("input") && !SLIDER_KEYS.includes(event.key)) event.target.blur();
  }

  async function startDeck() {
    await MathJax.startup.promise;
    // The speaker's window lacks the style sheet that hides the screen reader's copy of a formula.
    for (const copy of document.querySelectorAll(".notes mjx-assistive-mml")) copy.remove();
    await Reveal.initialize({
      width: 1280,
      height: 720,
      margin: 0,
      maxScale: 4,
      center: false,
      display: "flex",
      transition: "none",
      hash: true,
      hashOneBasedIndex: true,
      slideNumber: "c/t",
      controlsTutorial: false,
      scrollActivationWidth: null,
      pdfSeparateFragments: false,
      plugins: [RevealNotes],
    });
    await document.fonts.ready;
    Reveal.on("slidechanged", fitSliders);
    fitSliders();
  }

  document.addEventListener("keydown", releaseSlider, { capture: true });
  // With no font cache, a formula copied to the speaker's window is self-contained.
  window.MathJax = { options: { enableMenu: false }, svg: { fontCache: "none" } };
  window.pageSettled = new Promise((resolve) => addEventListener("load", resolve)).then(startDeck);
})();
