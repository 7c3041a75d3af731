// @ts-check
// Goes on with a search that one request could not finish. Without this script, each further step has its link.

/** @returns {?HTMLAnchorElement} */
const nextStep = () => document.querySelector("#results a[data-go-on]");

/** @param {Element} fresh @returns {void} */
function show(fresh) {
  const shown = /** @type {Element} */ (document.getElementById("results"));
  const ticked = Array.from(shown.querySelectorAll("[name=code]:checked"), (box) => box.getAttribute("value"));
  const progress = fresh.querySelector(".searching");
  // While there is nothing new, the links stay as they are, with the focus and whatever was typed.
  if (progress && fresh.querySelectorAll("li").length === shown.querySelectorAll("li").length) {
    shown.querySelector(".searching")?.replaceWith(progress);
    return;
  }
  for (const box of fresh.querySelectorAll("input[name=code]")) box.toggleAttribute("checked", ticked.includes(box.getAttribute("value")));
  shown.replaceWith(fresh);
  document.dispatchEvent(new Event("change"));
}

for (let step = nextStep(); step; step = nextStep()) {
  step.hidden = true;
  const html = await fetch(step.href).then((response) => (response.ok ? response.text() : ""), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("results");
  if (!fresh) { // The link then leads to the page that says what is wrong.
    step.hidden = false;
    step.parentElement?.querySelector("progress")?.remove();
    break;
  }
  if ("reloads" in fresh.dataset && !fresh.querySelector(".searching")) {
    location.replace(step.href);
    break;
  }
  show(fresh);
}
