// Every page works without this script. It adds live search, keys, and updates without a reload.
//
//   form[data-search="ID"]     as its controls change, the element ID is fetched again
//   form[data-alone]           that fetch has alone=1, so the view may leave out the rest
//   input[data-all="NAME"]     ticks all checkboxes called NAME
//   [data-needs="NAME"]        is disabled while no checkbox called NAME is ticked
//   [data-row]                 j and k move between these; give each tabindex="-1"
//   [data-key="K"]             K clicks it, or gives a text field the focus; in a row, only there
"use strict";

const POLL_MS = 2000;
const TYPING_MS = 150;
const { body } = document;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

let isInUse = false; // since the last poll
let hasTyped = "still" in body.dataset;
let isSending = false;
let searches = 0;
let searchTimer;

async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) return null;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function copyFrom(page, id) {
  document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
  updateButtons();
}

// Search as you type

async function search(form) {
  const url = new URL(form.action);
  for (const [name, value] of new FormData(form)) {
    if (value) url.searchParams.append(name, value);
  }
  const number = ++searches;
  const asked = new URL(url);
  if ("alone" in form.dataset) asked.searchParams.set("alone", "1");
  const page = await fetchPage(asked).catch(() => null);
  if (number !== searches || !page) return;
  copyFrom(page, form.dataset.search);
  history.replaceState(null, "", url);
}

// Choosing several

function checkboxes(name) {
  return all(`input[type="checkbox"][name="${name}"]`);
}

function updateButtons() {
  for (const control of all("[data-needs]")) {
    control.disabled = !checkboxes(control.dataset.needs).some((box) => box.checked);
  }
}

document.addEventListener("input", ({ target }) => {
  isInUse = true;
  if (target.dataset.all) {
    for (const box of checkboxes(target.dataset.all)) box.checked = target.checked;
  } else if (target.form?.dataset.search) {
    clearTimeout(searchTimer);
    searchTimer = setTimeout(search, TYPING_MS, target.form);
  } else if (target.type !== "checkbox") {
    hasTyped = true;
  }
  updateButtons();
});

// Keys

function isTextField(element) {
  return element.matches('textarea, select, input:not([type="checkbox"], [type="radio"])');
}

function moveBy(step) {
  const rows = all("[data-row]");
  const current = rows.indexOf(document.activeElement.closest("[data-row]"));
  rows[Math.max(0, Math.min(current + step, rows.length - 1))]?.focus();
}

function controlFor(key) {
  const row = document.activeElement.closest("[data-row]");
  const controls = all("[data-key]").filter((control) => control.dataset.key === key);
  const inRow = controls.find((control) => row?.contains(control));
  return inRow ?? controls.find((control) => !control.closest("[data-row]"));
}

document.addEventListener("keydown", (event) => {
  isInUse = true;
  if (event.ctrlKey || event.metaKey || event.altKey || isTextField(event.target)) return;
  if (event.key === "j") return moveBy(1);
  if (event.key === "k") return moveBy(-1);
  const control = controlFor(event.key);
  if (!control || event.repeat) return;
  event.preventDefault();
  if (isTextField(control)) control.focus();
  else control.click();
});

// Typed text is not lost to a server that has ended, or to a slip of the hand.

document.addEventListener("submit", (event) => {
  if (!document.getElementById("ended").hidden) {
    event.preventDefault();
    document.getElementById("ended").scrollIntoView();
  } else {
    isSending = true;
  }
});

window.addEventListener("beforeunload", (event) => {
  if (hasTyped && !isSending && all("textarea").length) event.preventDefault();
});

// Changes by others

function isBusy() {
  const isTicked = (box) => box.checked !== box.defaultChecked;
  const hasSelection = !document.getSelection().isCollapsed;
  return hasTyped || hasSelection || all('input[type="checkbox"]').some(isTicked);
}

function partToRefresh() {
  const form = document.activeElement.closest("form[data-search]");
  return form ? form.dataset.search : "content";
}

async function refresh() {
  const url = new URL(location.href);
  url.searchParams.set("idle", "1");
  const page = await fetchPage(url);
  if (!page || isBusy() || isSending) return false;
  const focused = document.activeElement.closest("#content [id]")?.id;
  const opened = all("details[open][id]").map((details) => details.id);
  copyFrom(page, "views");
  copyFrom(page, partToRefresh());
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (document.activeElement === body) {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
  body.dataset.mark = page.body.dataset.mark;
  return true;
}

async function poll() {
  const query = isInUse ? "" : "?idle=1";
  isInUse = false;
  try {
    const response = await fetch(`${body.dataset.home}mark${query}`);
    document.getElementById("ended").hidden = response.status !== 403;
    if (response.ok && (await response.text()) !== body.dataset.mark) {
      document.getElementById("changed").hidden = !isBusy() && (await refresh());
    }
  } catch {
    document.getElementById("ended").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

document.addEventListener("scroll", () => (isInUse = true));
updateButtons();
setTimeout(poll, POLL_MS);
