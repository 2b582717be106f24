// Draws the frames that partialout.book.sliders computed. Every coordinate, tick and label is
// precomputed, and positions along an axis run from 0 to `steps`.
(() => {
  "use strict";
  const MARGIN = { left: 52, right: 8, top: 26, bottom: 44 };
  const MIN_PANEL_WIDTH = 205;
  const MARKER_PATHS = {
    o: (x, y, r) => `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`,
    "^": (x, y, r) => `M${x},${y - 1.3 * r}l${1.2 * r},${2.2 * r}h${-2.4 * r}z`,
    s: (x, y, r) => `M${x - 0.9 * r},${y - 0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
  };

  function appendElement(parent, name, attributes = {}, text = "") {
    const isSvg = name === "svg" || parent instanceof SVGElement;
    const namespace = isSvg ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
    const element = document.createElementNS(namespace, name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  function decodeInt16Array(text) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    return Array.from(new Int16Array(bytes.buffer));
  }

  const getStrokeAttributes = (curve) => ({
    fill: "none",
    stroke: curve.color,
    "stroke-width": 1.25 * curve.linewidth,
    "stroke-dasharray": curve.linestyle ? "6 4" : "none",
  });

  function drawAxes(svg, view, { scaleX, scaleY, width, height }) {
    const { left, top } = MARGIN;
    const [right, bottom] = [left + width, top + height];
    const appendText = (text, x, y, attributes) => appendElement(svg, "text", { x, y, ...attributes }, text);
    let path = `M${left},${top}V${bottom}H${right}`;
    for (const [position, name] of view.x.ticks) {
      path += `M${left + scaleX(position)},${bottom}v4`;
      appendText(name, left + scaleX(position), bottom + 17);
    }
    for (const [position, name] of view.y.ticks) {
      path += `M${left},${top + scaleY(position)}h-4`;
      appendText(name, left - 7, top + scaleY(position) + 4, { class: "end" });
    }
    appendElement(svg, "path", { d: path, class: "axis" });
    appendText(view.title, left + width / 2, top - 9, { class: "title" });
    appendText(view.note, right - 3, bottom - 6, { class: "end note" });
    appendText(view.x.label, left + width / 2, bottom + 36);
    appendText(view.y.label, -(top + height / 2), 12, { transform: "rotate(-90)" });
  }

  function drawView(parent, view, data, outerWidth) {
    const width = outerWidth - MARGIN.left - MARGIN.right;
    const isSingleView = data.frames[0].views.length === 1;
    const isStacked = !isSingleView && outerWidth > parent.clientWidth / 2;
    const height = isStacked ? 150 : Math.max(240, 0.55 * width);
    const scaleX = (position) => (position / data.steps) * width;
    const scaleY = (position) => (1 - position / data.steps) * height;
    const scalePoints = (x, y) =>
      data.arrays[x].map((position, i) => [scaleX(position), scaleY(data.arrays[y][i])]);

    const dimensions = { width: outerWidth, height: height + MARGIN.top + MARGIN.bottom };
    const svg = appendElement(parent, "svg", dimensions);
    // A nested <svg> clips its content.
    const plot = appendElement(svg, "svg", { x: MARGIN.left, y: MARGIN.top, width, height });
    for (const pointSet of view.points) {
      const points = scalePoints(pointSet.x, pointSet.y);
      const [radius, opacity] = points.length > 500 ? [1.4, 0.3] : [isSingleView ? 3 : 2.2, 0.6];
      const d = points.map(([x, y]) => MARKER_PATHS[pointSet.marker](x, y, radius)).join("");
      appendElement(plot, "path", { d, fill: pointSet.color, opacity, class: "points" });
    }
    for (const curve of view.curves) {
      if ("lower" in curve) {
        const points = [...scalePoints(curve.x, curve.lower), ...scalePoints(curve.x, curve.upper).reverse()];
        appendElement(plot, "polygon", { points, fill: curve.color, opacity: 0.22 });
      }
      const points = scalePoints(curve.x, curve.y);
      appendElement(plot, "polyline", { points, ...getStrokeAttributes(curve) });
    }
    drawAxes(svg, view, { scaleX, scaleY, width, height });
  }

  function drawLegend(parent, view) {
    for (const item of [...view.points, ...view.curves].filter((item) => item.label)) {
      const entry = appendElement(parent, "span");
      const swatch = appendElement(entry, "svg", { width: 26, height: 12 });
      if (item.marker)
        appendElement(swatch, "path", { d: MARKER_PATHS[item.marker](18, 6, 4), fill: item.color });
      else appendElement(swatch, "path", { d: "M0,6H26", ...getStrokeAttributes(item) });
      entry.append(item.label);
    }
  }

  function mountSlider(box, index) {
    const data = JSON.parse(box.dataset.frames);
    data.arrays = data.arrays.map(decodeInt16Array);
    const figure = box.closest("figure");
    const id = `slider-${index}`;
    const controls = appendElement(box, "div", { class: "controls" });
    appendElement(controls, "label", { for: id }, data.label);
    const setting = appendElement(controls, "span", { class: "setting", "aria-hidden": true });
    const max = data.frames.length - 1;
    const slider = appendElement(controls, "input", { id, type: "range", min: 0, max, value: 0 });
    slider.autocomplete = "off"; // or Back would restore its position, and not its picture
    const alt = figure.querySelector("img").alt;
    const picture = appendElement(box, "div", { class: "picture", role: "img", "aria-label": alt });
    const panels = appendElement(picture, "div", { class: "panels" });
    drawLegend(appendElement(picture, "div", { class: "legend" }), data.frames[0].views[0]);
    figure.classList.add("has-slider");

    function drawFrame() {
      const frame = data.frames[slider.value];
      const viewCount = frame.views.length;
      const columnCount = panels.clientWidth >= viewCount * MIN_PANEL_WIDTH ? viewCount : 1;
      const width = Math.max(MIN_PANEL_WIDTH, Math.floor(panels.clientWidth / columnCount) - 1);
      panels.replaceChildren();
      for (const view of frame.views) drawView(panels, view, data, width);
      setting.textContent = frame.setting;
      const titles = frame.views.map((view) => `${view.x.label}: ${view.title}`);
      slider.setAttribute("aria-valuetext", [frame.setting, ...titles].join("; "));
    }
    slider.addEventListener("input", drawFrame);
    window.addEventListener("resize", drawFrame);
    drawFrame();
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".slider").forEach(mountSlider);
  });
})();
