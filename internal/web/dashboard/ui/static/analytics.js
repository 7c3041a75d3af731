// @ts-check
// Conveniences for the pages with statistics. The pages work without them.

// The form that adds a filter suggests the values of the kind that is chosen.
const kind = document.getElementById("by");
if (kind instanceof HTMLSelectElement) {
  const suggest = () => document.getElementById("is")?.setAttribute("list", `values-${kind.value}`);
  kind.addEventListener("change", suggest);
  suggest();
}

// A new range or filter loads the page again. The reader keeps the open tabs, and the list that was tapped stays where it was.
/** @typedef {{path: string, tabs: string[], pane?: string, top?: number}} Place */
const placeKey = "hop-place";

/** @param {Element} from @returns {void} */
function keepPlace(from) {
  const pane = from.closest(".pane") ?? from.closest(".tabbed");
  const tabs = Array.from(document.querySelectorAll(".tabbed > :checked"), (tab) => tab.id);
  if (from.matches(".tab")) tabs.push(from.id.replace("load-", "tab-")); // Its lines come with the next page.
  /** @type {Place} */
  const place = { path: location.pathname, tabs, pane: pane?.id, top: pane?.getBoundingClientRect().top };
  sessionStorage.setItem(placeKey, JSON.stringify(place));
}

/** @returns {void} */
function restorePlace() {
  /** @type {Place | null} */
  const place = JSON.parse(sessionStorage.getItem(placeKey) ?? "null");
  sessionStorage.removeItem(placeKey);
  if (place?.path !== location.pathname) return;
  for (const id of place.tabs) {
    const tab = document.getElementById(id);
    if (tab instanceof HTMLInputElement) tab.checked = true;
  }
  const pane = document.getElementById(place.pane ?? "");
  if (pane) scrollBy(0, pane.getBoundingClientRect().top - (place.top ?? 0));
}

document.addEventListener("submit", (event) => keepPlace(/** @type {Element} */ (event.target)));
document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (link?.pathname === location.pathname) keepPlace(link);
});
restorePlace();
