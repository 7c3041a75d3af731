// @ts-check
// Sends the steps of a change to many links one after another. Without this script, each has its button.

// So many refusals in a row are waited out, before the reader has to press the button.
const maxWaits = 5;

// The step that is under way is waited for, so that all that was done is counted.
let isStopping = false;

/** @param {HTMLFormElement} form @returns {HTMLButtonElement} */
const mainButton = (form) => /** @type {HTMLButtonElement} */ (form.querySelector("button"));

/** @param {HTMLFormElement} form @returns {Promise<?Response>} */
function send(form) {
  // The server is told that no step has gone unanswered.
  if (isStopping) form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "stop", value: "counted" }));
  const body = new URLSearchParams(Array.from(new FormData(form), ([name, value]) => [name, String(value)]));
  // A field is named "action", which hides the form's own property.
  return fetch(form.getAttribute("action") ?? "", { method: "POST", body }).catch(() => null);
}

/** @param {HTMLFormElement} form @param {boolean} isWorking @returns {void} */
function showWorking(form, isWorking) {
  const button = mainButton(form);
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

/**
 * Once there is a Stop button it stays, or a click on it could begin on one button and end on the next.
 * @param {HTMLFormElement} form @param {HTMLFormElement} next @returns {HTMLFormElement} The form that is shown now.
 */
function showStep(form, next) {
  const buttons = form.querySelector(".actions:has(#stop)");
  if (!buttons) {
    (form.closest(".notice") ?? form).replaceWith(next);
    /** @type {?HTMLElement} */ (next.querySelector("#stop"))?.focus();
    return next;
  }
  for (const part of form.querySelectorAll(":scope > :not(.actions)")) part.remove();
  buttons.before(...next.querySelectorAll(":scope > :not(.actions)"));
  return form;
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
    form = showStep(form, next);
    waits = "refused" in next.dataset ? waits + 1 : 0;
    if (waits > 0 && (!next.dataset.wait || waits > maxWaits)) return showWorking(form, false);
    showWorking(form, true);
    if (!isStopping) await new Promise((resolve) => setTimeout(resolve, 1000 * Number(next.dataset.wait ?? 0)));
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !("steps" in form.dataset)) return;
  const isWorking = mainButton(form).disabled;
  isStopping = event.submitter?.id === "stop";
  if (!isWorking) form.querySelector("input[name=stop]")?.remove();
  if (isStopping && !isWorking) return; // With no step under way, it is a form like any other.
  event.preventDefault();
  if (isWorking) showWorking(form, true);
  else takeSteps(form);
});
