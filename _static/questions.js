// "Predict first" questions. The passage that reveals an answer (a .spoiler, from
// tools/site/questions.py) is collapsed until the reader opens a choice or skips the question.
(() => {
  "use strict";

  function collapseSpoiler(spoiler) {
    const question = spoiler.previousElementSibling;
    const skipButton = Object.assign(document.createElement("button"), {
      type: "button",
      className: "skip-question",
      textContent: "Choose an answer to read on, or skip the question",
    });
    function expandSpoiler() {
      spoiler.hidden = false;
      skipButton.remove();
    }
    // With "until-found", the browser's find-in-page and links to a fragment reach the content.
    spoiler.setAttribute("hidden", "until-found");
    spoiler.before(skipButton);
    spoiler.addEventListener("beforematch", expandSpoiler);
    for (const choice of question.querySelectorAll(".question details"))
      choice.addEventListener("toggle", expandSpoiler);
    skipButton.addEventListener("click", () => {
      expandSpoiler();
      spoiler.tabIndex = -1; // the focused button is gone, so the passage takes the focus
      spoiler.focus({ preventScroll: true });
    });
  }

  document.addEventListener("DOMContentLoaded", () => {
    if (!("onbeforematch" in document.body)) return; // a link into a spoiler would lead nowhere
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    for (const spoiler of document.querySelectorAll(".spoiler"))
      if (!spoiler.contains(target)) collapseSpoiler(spoiler);
  });

  // MathJax makes each formula a tab stop. Among choices, Tab should go to the next choice.
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    for (const formula of document.querySelectorAll(".question summary [tabindex]"))
      formula.removeAttribute("tabindex");
  });
})();
