"use strict";
// The filter. All else on the page works without this script.
const filter = document.getElementById("filter");
const treeItems = new Map([...document.querySelectorAll("[data-for]")].map((e) => [e.dataset.for, e]));
let index;

// Collects the texts once, when they are first needed, so that a large page opens sooner.
function buildIndex() {
  const textOf = (elements) => [...elements].map((e) => e.textContent).join(" ").toLowerCase();
  return [...document.querySelectorAll(".app")].map((section) => {
    const name = textOf(section.querySelectorAll("h2 a"));
    const objects = [...section.querySelectorAll(".object")].map((element) => ({
      element,
      item: treeItems.get(element.querySelector(".body").id),
      text: `${name} ${textOf(element.querySelectorAll(":scope > summary, .row, .finding"))}`,
    }));
    const text = `${name} ${textOf(section.querySelectorAll(".about"))}`;
    return { element: section, item: treeItems.get(section.id), text, objects };
  });
}

function show(part, isShown) {
  for (const element of [part.element, part.item]) {
    if (element && element.hidden === isShown) element.hidden = !isShown;
  }
}

// Shows the objects that have every word of the filter, and their apps.
function applyFilter() {
  index ??= buildIndex();
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (part) => words.every((word) => part.text.includes(word));
  let total = 0;
  let shown = 0;
  for (const app of index) {
    const matching = new Set(app.objects.filter(matches));
    for (const object of app.objects) show(object, matching.has(object));
    show(app, matching.size > 0 || matches(app));
    total += app.objects.length;
    shown += matching.size;
  }
  for (const group of document.querySelectorAll(".environment, nav .chunk, .app .chunk")) {
    show({ element: group }, Boolean(group.querySelector(":scope > :not(summary, [hidden])")));
  }
  document.getElementById("overview").hidden = words.length > 0;
  document.getElementById("matches").textContent = words.length ? `${shown} of ${total} objects` : "";
}

filter.addEventListener("input", applyFilter);
filter.closest("search").hidden = false;
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter) {
    event.preventDefault();
    filter.focus();
  }
});
