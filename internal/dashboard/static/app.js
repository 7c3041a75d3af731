// @ts-check
// Conveniences for every page. The pages work without them.

/** @param {string} selector @param {ParentNode} [within] @returns {HTMLInputElement[]} */
const inputs = (selector, within = document) => Array.from(within.querySelectorAll(selector));

// The server draws charts and dates in the zone that this cookie names.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const zoneCookie = `hop_zone=${zone}`;
if (!document.cookie.split("; ").includes(zoneCookie)) {
  document.cookie = `${zoneCookie}; Path=/app; Max-Age=31536000; SameSite=Lax`;
  const { dataset } = document.documentElement;
  const showsTimes = !("posted" in dataset) && location.pathname !== "/app/login";
  if (showsTimes && dataset.zone !== zone && document.cookie.includes(zoneCookie)) location.reload();
}

/** @param {HTMLElement} button @returns {Promise<void>} */
async function copy(button) {
  const text = button.dataset.copy ?? "";
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    prompt("Copy this:", text); // Browsers keep the clipboard from pages without HTTPS.
    return;
  }
  const announce = /** @type {HTMLElement} */ (document.getElementById("announce"));
  button.classList.add("copied");
  announce.textContent = "Copied";
  setTimeout(() => {
    button.classList.remove("copied");
    announce.textContent = "";
  }, 1500);
}

/** @param {Element} row @returns {void} */
function clear(row) {
  for (const field of inputs("input:not([type=number]), select", row)) field.value = "";
}

/** @param {Element} group @returns {void} */
function addRow(group) {
  const last = Array.from(group.querySelectorAll(".row")).at(-1);
  const row = /** @type {Element} */ (last?.cloneNode(true));
  clear(row);
  last?.after(row);
  inputs("input, select", row)[0].focus();
}

/** @param {Element} row @returns {void} */
function removeRow(row) {
  const group = /** @type {Element} */ (row.parentElement);
  if (group.querySelectorAll(".row").length > 1) row.remove();
  else clear(row);
  inputs("[data-add]", group)[0].focus();
}

/** @returns {void} */
function countSelected() {
  const label = document.querySelector("[data-count]");
  if (label) label.textContent = `${inputs("[name=code]:checked").length} selected`;
}

document.addEventListener("change", countSelected);
countSelected();

document.addEventListener("click", (event) => {
  const control = /** @type {Element} */ (event.target).closest("button, a");
  if (!(control instanceof HTMLElement)) return;
  if ("copy" in control.dataset) copy(control);
  if ("add" in control.dataset) addRow(/** @type {Element} */ (control.closest("[data-rows]")));
  if ("remove" in control.dataset) removeRow(/** @type {Element} */ (control.closest(".row")));
  if ("all" in control.dataset) {
    const select = inputs("[name=code]:not(:checked)").length > 0;
    for (const box of inputs("[name=code]")) box.checked = select;
    countSelected();
  }
  if ("back" in control.dataset) {
    event.preventDefault();
    history.back();
  }
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const { confirm: question, prompt: request } = { ...form.dataset, ...event.submitter?.dataset };
  if (question && !confirm(question)) event.preventDefault();
  if (request && !(inputs("[name=confirm]", form)[0].value = prompt(request) ?? "")) event.preventDefault();
});

// "/" goes to the search, as on most sites.
document.addEventListener("keydown", (event) => {
  const [search] = inputs("[type=search]");
  if (event.key === "/" && search && !(/** @type {Element} */ (event.target).matches("input, select, textarea"))) {
    event.preventDefault();
    search.focus();
  }
});
