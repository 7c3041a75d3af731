// @ts-check
// Draws the preview of a QR code again whenever its form changes.

const form = /** @type {HTMLFormElement} */ (document.querySelector("form#print"));
let latest = 0;

/** @returns {Promise<void>} */
async function preview() {
  const own = ++latest;
  // A colour picker reports every move of the pointer.
  await new Promise((resolve) => setTimeout(resolve, 120));
  if (own !== latest) return;
  const query = new URLSearchParams(Array.from(new FormData(form), ([name, value]) => [name, String(value)]));
  const address = `${location.pathname}?${query}`;
  const html = await fetch(address).then((response) => response.text()).catch(() => "");
  if (own !== latest) return;
  const drawn = new DOMParser().parseFromString(html, "text/html").getElementById("drawn");
  if (!drawn) return location.assign(address); // That shows what is wrong, such as a session that has ended.
  document.getElementById("drawn")?.replaceChildren(...drawn.children);
  history.replaceState(null, "", address);
}

form.addEventListener("input", preview);
