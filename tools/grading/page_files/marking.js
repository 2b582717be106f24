// Students' TeX is untrusted. Only these packages load, so there is no \href, \require or \def,
// and the remaining commands that set attributes or global state expand to an undefined one.
const DISABLED_COMMANDS = ["mmlToken", "DeclareMathOperator", "label", "ref", "eqref"];
const COMMENT_DELAY_MS = 600;

window.MathJax = {
  tex: {
    packages: ["base", "ams", "configmacros"],
    macros: {
      ...Object.fromEntries(DISABLED_COMMANDS.map((name) => [name, "\\disabled"])),
      boldsymbol: ["\\mathbf{#1}", 1],
    },
    formatError: (_, error) => {
      throw error;
    },
  },
  options: { enableMenu: false },
  startup: { typeset: false, pageReady: typesetFormulas },
};

function typesetFormulas() {
  for (const span of document.querySelectorAll("[data-tex]")) {
    try {
      const display = span.classList.contains("display");
      const formula = MathJax.tex2svg(span.dataset.tex, { display });
      span.title = span.textContent;
      span.replaceChildren(formula);
    } catch {
      span.title = "This TeX could not be typeset."; // the source stays visible
    }
  }
  MathJax.startup.document.updateDocument(); // adds MathJax's style sheet
}

const markFields = [...document.querySelectorAll(".entry input")];
const unsavedFields = new Set();
const failedFields = new Set();
const commentTimers = new Map();
let requestQueue = Promise.resolve(); // one request at a time, so that the last edit wins

function showProgress() {
  for (const counter of document.querySelectorAll("[data-progress]")) {
    const fields = markFields.filter((field) => field.name === counter.dataset.progress);
    const saved = fields.filter((field) => field.value.trim() && !unsavedFields.has(field));
    counter.textContent = `${saved.length}/${fields.length}`;
  }
  const failedCount = failedFields.size;
  document.getElementById("unsaved").textContent = failedCount ? `${failedCount} not saved` : "";
}

/** Return the server's error message, or "" if it stored `value`. */
async function postValue(field, value) {
  const { student, attempt } = field.closest("article").dataset;
  const entry = { student_id: student, column: field.name, value, attempt_number: Number(attempt) };
  try {
    const response = await fetch(".", { method: "POST", body: JSON.stringify(entry) });
    return response.ok ? "" : await response.text();
  } catch {
    return "make mark has stopped. Run it again, and enter this on its new page.";
  }
}

async function saveField(field, value) {
  const error = await postValue(field, value);
  if (error) failedFields.add(field);
  else failedFields.delete(field);
  if (!error && field.value === value) unsavedFields.delete(field);
  field.setAttribute("aria-invalid", Boolean(error));
  field.nextElementSibling.textContent = error ? `Not saved: ${error}` : "Saved";
  showProgress();
}

/** Save `field`, and retry the other failed fields, as they are at this moment. */
function enqueueSave(field) {
  clearTimeout(commentTimers.get(field));
  const retries = [...failedFields].filter((other) => other !== document.activeElement);
  for (const each of new Set([field, ...retries])) {
    const value = each.value;
    requestQueue = requestQueue.then(() => saveField(each, value));
  }
}

// A mark is saved only when it is complete: "15" must not store its prefix "1".
function handleInput(field) {
  unsavedFields.add(field);
  field.nextElementSibling.textContent = "";
  if (markFields.includes(field)) return;
  clearTimeout(commentTimers.get(field));
  commentTimers.set(field, setTimeout(enqueueSave, COMMENT_DELAY_MS, field));
}

function handleEnter(field) {
  // Saving an unchanged mark confirms it for a newer attempt. An unchanged blank is not sent,
  // since the table may have been given a mark after this page was loaded.
  if (field.value.trim() || unsavedFields.has(field)) enqueueSave(field);
  const next = markFields[markFields.indexOf(field) + 1];
  next?.focus({ preventScroll: true });
  next?.closest("article").scrollIntoView();
}

if (location.protocol !== "file:") {
  document.getElementById("reading").hidden = true;
  document.getElementById("marking").hidden = false;
  for (const field of document.querySelectorAll(".entry [name]")) {
    field.disabled = false;
    field.addEventListener("input", () => handleInput(field));
    field.addEventListener("blur", () => unsavedFields.has(field) && enqueueSave(field));
  }
  for (const field of markFields) {
    field.addEventListener("keydown", (event) => event.key === "Enter" && handleEnter(field));
  }
  window.addEventListener("beforeunload", (event) => unsavedFields.size && event.preventDefault());
}
showProgress();
