// @ts-check
// Sends the steps of a change to many links one after another. Without this script, each has its button.

// So many refusals in a row are waited out, before the reader has to press the button.
const maxWaits = 5;

// The step that is under way is waited for, so that all that was done is counted, and can be undone.
let isStopping = false;

/** @param {HTMLFormElement} form @returns {Promise<?Response>} */
function send(form) {
  const body = new URLSearchParams(Array.from(new FormData(form), ([name, value]) => [name, String(value)]));
  if (isStopping) body.set("stop", "on");
  // A field is named "action", which hides the form's own property.
  return fetch(form.getAttribute("action") ?? "", { method: "POST", body }).catch(() => null);
}

/** @param {HTMLFormElement} form @param {boolean} isWorking @returns {void} */
function showWorking(form, isWorking) {
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  button.disabled = isWorking;
  button.textContent = isWorking ? (isStopping ? "Stopping…" : "Working…") : "Try again";
  form.querySelector("a.button")?.toggleAttribute("hidden", isWorking); // It is too late to cancel.
}

/** @param {HTMLFormElement} form @returns {void} */
function sayUnreachable(form) {
  form.querySelector(".banner")?.remove();
  form.prepend(Object.assign(document.createElement("p"), { className: "banner", role: "alert", textContent: "Hop cannot be reached." }));
  showWorking(form, false);
}

/** @param {HTMLFormElement} form @returns {Promise<void>} */
async function takeSteps(form) {
  showWorking(form, true);
  for (let waits = 0; ; ) {
    const response = await send(form);
    const html = await response?.text().catch(() => undefined);
    if (!response || html === undefined) return sayUnreachable(form);
    // The form in a notice is no further step: it undoes them all.
    const next = new DOMParser().parseFromString(html, "text/html").querySelector("form[data-steps]:not(.notice form)");
    if (!(next instanceof HTMLFormElement)) {
      // Either all is done, or the answer is a page of its own, such as the one to sign in again.
      return response.ok ? location.replace(response.url) : form.submit();
    }
    form.replaceWith(next);
    form = next;
    waits = "refused" in form.dataset ? waits + 1 : 0;
    if (waits > 0 && (!form.dataset.wait || waits > maxWaits) && !(isStopping && waits === 1)) return showWorking(form, false);
    showWorking(form, true);
    await new Promise((resolve) => setTimeout(resolve, 1000 * Number(form.dataset.wait ?? 0)));
  }
}

document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || !("steps" in event.target.dataset)) return;
  event.preventDefault();
  isStopping = event.submitter?.id === "stop";
  if (event.target.querySelector("button")?.disabled) showWorking(event.target, true);
  else takeSteps(event.target);
});
