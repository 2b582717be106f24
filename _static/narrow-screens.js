// For narrow screens: lets displayed equations wrap, and marks each box that overflows.
(() => {
  "use strict";
  const SCROLL_BOXES = "div.math > mjx-container, .text_html, .pst-scrollable-table-container, pre";
  const LAST_COLUMN = ":scope > mjx-table > mjx-itable > mjx-mtr > mjx-mtd:last-child";
  const OPENING_BRACKETS = ".mjx-c28, .mjx-c5B";
  const CLOSING_BRACKETS = ".mjx-c29, .mjx-c5D";

  // MathJax 3 never breaks a line. These rules allow a break before a node, in order of preference:
  // after a wide space, before a relation such as =, and before a plus or minus sign.
  const isWideSpace = (node) => parseFloat(node?.querySelector(":scope > mjx-mspace")?.style.width) >= 1;
  const isOperator = (node, space) => node.matches(`mjx-mo[space="${space}"]`);
  const BREAK_RULES = [
    (node, previous) => isWideSpace(previous),
    (node, previous) => isOperator(node, 4) && !isOperator(previous, 4), // not between = and a minus
    (node) => isOperator(node, 3) && node.querySelector(".mjx-c2B, .mjx-c2212"),
  ];

  // Descendants count too, since the bracket that ends (a - b)^2 is inside the superscript's node.
  const getDepthChange = (node) =>
    node.querySelectorAll(OPENING_BRACKETS).length - node.querySelectorAll(CLOSING_BRACKETS).length;

  // Nests the line's nodes in one level of segments for each rule. The browser then breaks inside a
  // segment only if it fits on no line.
  function splitIntoSegments(line, level = 0) {
    if (level === BREAK_RULES.length) return;
    let segment, previous, bracketDepth = 0;
    for (const node of [...line.children].filter((child) => !child.matches("mjx-tstrut"))) {
      const canBreak = bracketDepth === 0 && previous?.firstChild; // an aligned line starts empty
      if (!segment || (canBreak && BREAK_RULES[level](node, previous))) {
        segment = line.insertBefore(document.createElement("span"), node);
        segment.className = level === BREAK_RULES.length - 1 ? "segment unbreakable" : "segment";
      }
      bracketDepth += getDepthChange(node);
      previous = segment.appendChild(node);
    }
    for (const child of line.querySelectorAll(":scope > .segment")) splitIntoSegments(child, level + 1);
  }

  // Aligned lines are a table, which Sphinx nests in another. Its last column may break.
  function allowBreaks(line) {
    const [table, ...others] = line.querySelectorAll(":scope > :not(mjx-tstrut)");
    line.classList.add("breakable");
    if (others.length || !table?.matches("mjx-mtable")) return splitIntoSegments(line);
    table.style.minWidth = 0;
    table.querySelectorAll(LAST_COLUMN).forEach(allowBreaks);
  }

  function addScrollHint(box) {
    const hint = Object.assign(document.createElement("div"), { className: "scroll-hint" });
    hint.ariaHidden = true;
    if (!box.matches("pre")) (box.closest("div.math") ?? box).after(hint);
    function updateHint() {
      const overflow = box.scrollWidth - box.clientWidth;
      const hasMore = overflow - box.scrollLeft > 2;
      box.classList.toggle("has-more", hasMore);
      hint.dataset.text = overflow <= 2 ? "" : hasMore ? "scroll for more →" : "← scroll back";
    }
    box.addEventListener("scroll", updateHint, { passive: true });
    const observer = new ResizeObserver(() => requestAnimationFrame(updateHint));
    for (const element of [box, ...(box.matches("pre") ? [] : box.children)]) observer.observe(element);
  }

  // Typesetting and fonts shift the layout, so the URL's fragment is scrolled into view again.
  function scrollToTarget() {
    const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
    if (isNewVisit) document.querySelector("article :target")?.scrollIntoView({ behavior: "instant" });
  }

  let hasUserInput = false;
  for (const eventName of ["wheel", "touchmove", "keydown", "pointerdown"])
    addEventListener(eventName, () => (hasUserInput = true), { once: true, passive: true });

  window.pageSettled = new Promise((resolve) => addEventListener("load", resolve)).then(async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("div.math > mjx-container > mjx-math").forEach(allowBreaks);
    document.querySelectorAll(`.bd-article :is(${SCROLL_BOXES})`).forEach(addScrollHint);
    await document.fonts.ready;
    if (!hasUserInput) scrollToTarget();
  });
})();
