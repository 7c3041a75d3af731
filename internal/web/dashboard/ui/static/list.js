// @ts-check
// The list of links: its keyboard, where no single key deletes or disables anything, and the steps of a long count.

/** @returns {HTMLElement[]} */
const rows = () => Array.from(document.querySelectorAll(".links > li"));

/** @param {HTMLElement[]} all @param {Element} focused @param {number} step @returns {void} */
function move(all, focused, step) {
  const at = all.findIndex((item) => item.contains(focused));
  const next = all[Math.min(Math.max(at + step, 0), all.length - 1)];
  (/** @type {?HTMLElement} */ (next?.querySelector(".name a")) ?? next)?.focus();
}

/** @param {string} key @param {HTMLElement} focused @returns {boolean} Whether the key meant something. */
function press(key, focused) {
  const row = focused.closest(".links > li");
  const menu = row?.querySelector("details[open] > div");
  const step = { j: 1, k: -1, ...(row && { arrowdown: 1, arrowup: -1 }) }[key];
  if (step) {
    move(menu ? Array.from(menu.querySelectorAll("a, button")) : rows(), focused, step);
    return true;
  }
  const selector = { n: "#url", x: "[type=checkbox]", c: ".name [data-copy]" }[key] ?? `[data-key="${CSS.escape(key)}"]`;
  const control = (key === "n" ? document : row)?.querySelector(selector);
  if (!(control instanceof HTMLElement)) return false;
  if (key === "n" || key === "m") control.focus();
  control.click();
  return true;
}

document.addEventListener("keydown", (event) => {
  const focused = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !event.key) return;
  if (focused.matches("input:not([type=checkbox]), select, textarea")) {
    if (event.key === "Escape") focused.blur();
  } else if (press(event.key.toLowerCase(), focused)) {
    event.preventDefault();
  }
});

/** @param {HTMLAnchorElement} step @param {HTMLElement} total @param {string} kept For the other pages and orders. @returns {void} */
function endCount(step, total, kept) {
  for (const other of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll(".pages a, #order a"))) {
    const query = new URLSearchParams(other.search);
    if (kept) query.set("total", kept);
    else query.delete("total");
    if (step.isConnected) other.search = query.toString();
  }
  total.tabIndex = -1;
  if (document.activeElement === step) total.focus();
  step.remove();
}

/** It ends once a search has replaced the list. @param {HTMLAnchorElement} step @returns {Promise<void>} */
async function countAll(step) {
  const total = /** @type {HTMLElement} */ (document.getElementById("total"));
  step.textContent = "Counting…";
  step.ariaDisabled = total.ariaBusy = "true";
  while (step.isConnected) {
    const html = await fetch(step.href).then((response) => (response.ok ? response.text() : ""), () => "");
    const page = new DOMParser().parseFromString(html, "text/html");
    const [counted, next] = [page.getElementById("total"), page.getElementById("count-all")];
    if (!counted) return location.assign(step.href); // That page says what is wrong.
    total.textContent = counted.textContent;
    if (next) step.setAttribute("href", next.getAttribute("href") ?? "");
    else endCount(step, total, counted.dataset.kept ?? "");
  }
  total.ariaBusy = null;
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof HTMLAnchorElement) || !event.target.matches("#count-all, #count-again")) return;
  event.preventDefault();
  if (!event.target.ariaDisabled) countAll(event.target);
});
