// The search page. SEARCH_INDEX, from tools/site/search.py, lists the passages and the glossary's
// terms. Stemmer is Sphinx's. A term's own passage comes first, then the best of each section.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";
  const resultList = document.querySelector("#search-results");
  if (!resultList || typeof SEARCH_INDEX === "undefined") return;

  const MAX_RESULT_COUNT = 40;
  const MIN_FUZZY_LENGTH = 8; // shorter stems that differ by one letter are often different words
  const MIN_ACRONYM_LENGTH = 3;
  const EXCERPT = { before: 14, length: 45 }; // in tokens
  const FORMULA = /\\\(.*?\\\)/g;
  const TOKEN = /(?:\\\(.*?\\\)|\S)+/g; // a word, or a formula with its spaces
  const STOP_WORDS = new Set(["a", "an", "the", "of", "is", "what", "how", "do", "does", "i", "to"]);
  const stemmer = new Stemmer();
  const stemCache = new Map();

  // "Residualise" and "residualize" get the same stem.
  function stemWord(word) {
    if (!stemCache.has(word))
      stemCache.set(word, stemmer.stemWord(word.replace(/(?<=...[iy])s(?=[eai])/, "z")));
    return stemCache.get(word);
  }

  function extractStems(text) {
    const plainText = text.replace(FORMULA, " ").normalize("NFD").replace(/\p{M}|['’]s\b/gu, "");
    const words = plainText.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
    return words.filter((word) => !STOP_WORDS.has(word)).map(stemWord);
  }

  // Whether at most one insertion, deletion or substitution turns a into b.
  function isWithinOneEdit(a, b) {
    let index = 0;
    while (index < a.length && a[index] === b[index]) index++;
    const edits = [[1, 1], [1, 0], [0, 1]];
    return edits.some(([i, j]) => a.slice(index + i) === b.slice(index + j));
  }

  // Gives a long stem the glossary's spelling, as "heteroskedast" for "heteroscedast".
  function correctSpelling(stem, vocabulary) {
    if (stem.length < MIN_FUZZY_LENGTH || vocabulary.includes(stem)) return stem;
    return vocabulary.find((known) => isWithinOneEdit(stem, known)) ?? stem;
  }

  // The glossary term whose initials the text is, with or without the last: OVB, or FWL (theorem).
  function expandAcronym(text) {
    if (text.length < MIN_ACRONYM_LENGTH) return undefined;
    const getInitials = ({ term }) => extractStems(term).map((stem) => stem[0]).join("");
    const findTerm = (end) =>
      SEARCH_INDEX.terms.find((entry) => getInitials(entry).slice(0, end) === text.toLowerCase());
    return (findTerm(undefined) ?? findTerm(-1))?.term;
  }

  // A word of the query may be unfinished.
  const matchesPrefix = (stem, prefix) => stem === prefix || (prefix.length > 3 && stem.startsWith(prefix));
  const hasAll = (stems, query) => query.every((prefix) => stems.some((stem) => matchesPrefix(stem, prefix)));
  const hasPhrase = (stems, query) => ` ${stems.join(" ")} `.includes(` ${query.join(" ")} `);

  function scorePassage(passage, query) {
    const [text, heading] = [extractStems(passage.text), extractStems(passage.heading)];
    if (!hasAll([...text, ...heading], query)) return 0;
    const mentionCount = text.filter((stem) => query.includes(stem)).length / query.length;
    const headingScore = hasAll(heading, query) ? 4 + (4 * query.length) / heading.length : 0;
    const textScore = 3 * hasPhrase(text, query) + hasAll(text, query);
    return 1 + headingScore + textScore + Math.min(mentionCount, 3) / 2;
  }

  function findTerms(queryText, query) {
    const getDistance = ({ term }) =>
      term.toLowerCase() === queryText.toLowerCase() ? -1 : extractStems(term).length - query.length;
    const matches = SEARCH_INDEX.terms.filter(({ term }) => hasPhrase(extractStems(term), query));
    return matches.sort((a, b) => getDistance(a) - getDistance(b));
  }

  // Returns terms and then passages, best first. Each result carries the query that it matched.
  function findMatches(queryText) {
    const vocabulary = SEARCH_INDEX.terms.flatMap(({ term }) => extractStems(term));
    const typedQuery = extractStems(queryText);
    if (!typedQuery.length) return [];
    const correctedQuery = typedQuery.map((stem) => correctSpelling(stem, vocabulary));
    const isCorrected = correctedQuery.join() !== typedQuery.join();
    return (isCorrected ? [correctedQuery, typedQuery] : [typedQuery]).flatMap((query) => {
      const passages = SEARCH_INDEX.passages
        .map((passage) => ({ ...passage, score: scorePassage(passage, query) }))
        .filter(({ score }) => score)
        .sort((a, b) => b.score - a.score);
      return [...findTerms(queryText, query), ...passages].map((match) => ({ ...match, query }));
    });
  }

  function searchBook(queryText) {
    const matches = findMatches(queryText);
    const expansion = matches[0]?.term ? undefined : expandAcronym(queryText);
    const allMatches = expansion ? [...findMatches(expansion), ...matches] : matches;
    const matchesBySection = Map.groupBy(allMatches, ({ page, heading }) => `${page} ${heading}`);
    return Array.from(matchesBySection.values(), ([best]) => best);
  }

  function appendElement(parent, name, properties) {
    return parent.appendChild(Object.assign(document.createElement(name), properties));
  }

  function appendExcerpt(parent, text, query) {
    const tokens = text.match(TOKEN);
    const isMatch = (token) =>
      extractStems(token).some((stem) => query.some((prefix) => matchesPrefix(stem, prefix)));
    const phraseIndex = tokens.findIndex(
      (token, i) => isMatch(token) && hasPhrase(extractStems(tokens.slice(i, i + 6).join(" ")), query),
    );
    const matchIndex = phraseIndex < 0 ? tokens.findIndex(isMatch) : phraseIndex;
    const start = Math.max(0, Math.min(matchIndex - EXCERPT.before, tokens.length - EXCERPT.length));
    const excerpt = appendElement(parent, "p", { textContent: start ? "… " : "" });
    for (const token of tokens.slice(start, start + EXCERPT.length)) {
      appendElement(excerpt, isMatch(token) ? "mark" : "span", { textContent: token });
      excerpt.append(" ");
    }
    if (start + EXCERPT.length < tokens.length) excerpt.append("…");
  }

  const queryText = (new URLSearchParams(location.search).get("q") ?? "").trim();
  const input = document.querySelector(".bd-search-container input");
  input.value = queryText;
  if (!queryText) return input.focus();

  const results = searchBook(queryText);
  for (const { page, anchor, heading, text, query } of results.slice(0, MAX_RESULT_COUNT)) {
    const item = appendElement(resultList, "li");
    appendElement(item, "a", { href: `${page}.html#${anchor}`, textContent: heading });
    appendElement(item, "small", { textContent: SEARCH_INDEX.titles[page] });
    appendExcerpt(item, text, query);
  }
  const limitNote = results.length > MAX_RESULT_COUNT ? ` The best ${MAX_RESULT_COUNT} are shown.` : "";
  document.querySelector("#search-count").textContent = results.length
    ? `Found in ${results.length} section${results.length > 1 ? "s" : ""}.${limitNote}`
    : "Nothing was found. Try fewer words, or the index.";
  window.MathJax?.startup?.promise.then(() => MathJax.typesetPromise([resultList]));
});
