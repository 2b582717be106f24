// Returns the layout and markup errors of the current slide. Evaluated by tools/slides/preview.py.
() => {
  const MIN_FIGURE_HEIGHT = 250; // pixels of the 720 of a slide
  const slide = Reveal.getCurrentSlide();
  const title = slide.querySelector("h1, h2").textContent.trim();
  const content = slide.querySelector(".content");
  const bounds = content.getBoundingClientRect();
  const errors = [];

  const boxes = [...content.querySelectorAll("p, li, pre, table, .choice, .math svg")]
    .map((element) => element.getBoundingClientRect())
    .filter((box) => box.height);
  const excess = Math.max(...boxes.map((box) => Math.max(box.bottom - bounds.bottom, box.right - bounds.right)));
  if (excess > 2) errors.push(`overflow: ${Math.round(excess / Reveal.getScale())} px`);

  const figure = slide.querySelector("figure");
  if (figure && figure.offsetHeight < MIN_FIGURE_HEIGHT) errors.push("small figure: cut the text");
  if (figure && !figure.querySelector("img").naturalWidth) errors.push("missing image: not loaded");

  const isInvalid = (math) => !math.querySelector("svg") || math.querySelector("[data-mjx-error], [fill=red]");
  if ([...slide.querySelectorAll(".math")].some(isInvalid)) errors.push("math error: invalid TeX");

  const prose = slide.cloneNode(true);
  for (const element of prose.querySelectorAll("code, .math, .dataframe")) element.remove();
  const markup = prose.textContent.match(/:::|\$\$|\*\*|\]\(|`|\{(eq|ref|prf:ref)\}|\\[a-z]+/);
  if (markup) errors.push(`raw markup: ${markup[0]}`);
  return errors.map((error) => `${error} (${title})`);
};
