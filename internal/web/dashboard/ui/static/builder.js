// @ts-check
// The link builder: tags as chips, and a preview that the server draws while one types. The form works without this.

const builder = /** @type {HTMLElement} */ (document.querySelector(".builder"));
const form = /** @type {HTMLFormElement} */ (builder.closest("form"));

/** @param {string} selector @returns {HTMLInputElement} */
const field = (selector) => /** @type {HTMLInputElement} */ (builder.querySelector(selector));

// The form's own field goes on holding all tags, and a new one takes what is typed.
const allTags = field("#tags");
const newTag = /** @type {HTMLInputElement} */ (allTags.cloneNode());
const chips = Object.assign(document.createElement("div"), { className: "chips tag-field" });
allTags.after(chips);
allTags.removeAttribute("id");
allTags.hidden = true;
newTag.removeAttribute("name");
newTag.value = "";
newTag.dataset.words = "tags";
chips.append(newTag);
if (newTag.autofocus) newTag.focus();

/** @returns {HTMLButtonElement[]} */
const chosenTags = () => Array.from(chips.querySelectorAll("button"));

/** @returns {void} */
function storeTags() {
  allTags.value = [...chosenTags().map((chip) => chip.value), newTag.value.trim()].filter(Boolean).join(", ");
}

/** @param {string} name @param {string} spelling As the form's field has it, which may be in quotes. @returns {void} */
function addChip(name, spelling) {
  if (!name || chosenTags().some((chip) => chip.textContent?.toLowerCase() === name.toLowerCase())) return;
  const chip = Object.assign(document.createElement("button"), { type: "button", className: "chip", value: spelling, ariaLabel: `Remove the tag ${name}` });
  chip.append(Object.assign(document.createElement("bdi"), { textContent: name }));
  chip.addEventListener("click", () => {
    chip.remove();
    storeTags();
    newTag.focus();
  });
  newTag.before(chip);
}

/** It takes the team's spelling of a tag that the team has. @returns {void} */
function finishTags() {
  const known = Array.from(newTag.list?.options ?? [], (option) => option.value.replace(newTag.list?.dataset.start ?? "", ""));
  for (const [, quoted, plain] of newTag.value.matchAll(/\s*"((?:[^"]|"")*)"\s*(?:[,;|]|$)|([^,;|]+)/g)) {
    const typed = (quoted?.replaceAll('""', '"') ?? plain).trim();
    const name = known.find((word) => word.toLowerCase() === typed.toLowerCase()) ?? typed;
    addChip(name, /[,;|["]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name);
  }
  newTag.value = "";
  storeTags();
}

for (const option of builder.querySelectorAll("#chosen-tags option")) addChip(option.textContent ?? "", option.getAttribute("value") ?? "");

newTag.addEventListener("input", () => {
  const isInQuotes = newTag.value.trimStart().startsWith('"') && newTag.value.split('"').length % 2 === 0;
  if (/[,;|]\s*$/.test(newTag.value) && !isInQuotes) finishTags();
  else storeTags();
});
newTag.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing && newTag.value.trim()) {
    event.preventDefault();
    finishTags();
  }
  if (event.key === "Backspace" && !newTag.value && !event.repeat) chosenTags().at(-1)?.click();
});

// A date and "Never expires" cannot both hold, so the one that was touched last clears the other.
builder.addEventListener("input", (event) => {
  const [date, never] = [field("[name=expiresAt]"), field("[name=never]")];
  if (event.target === never && never.checked) date.value = "";
  if (event.target === date) never.checked = false;
});

/** @returns {void} */
function drawCard() {
  const [title, text, picture] = ["title", "description", "image"].map((part) => field(`[name="card.${part}"]`).value.trim());
  const card = field("[data-card] figure");
  const [image, heading, description, host] = /** @type {HTMLElement[]} */ (Array.from(card.children));
  card.hidden = !(title || text || picture);
  heading.textContent = title;
  description.textContent = text;
  host.textContent = field("#domain")?.value ?? host.textContent;
  // Half an address must not be asked for, so the picture waits until its field is left.
  if (document.activeElement?.id === "card.image") return;
  image.hidden = !/^https?:\/\//i.test(picture);
  if (!image.hidden) image.setAttribute("src", picture);
}

for (const type of ["input", "focusout"]) builder.addEventListener(type, drawCard);

let latest = 0;

/** @returns {Promise<void>} */
async function preview() {
  const own = ++latest;
  await new Promise((resolve) => setTimeout(resolve, 150));
  if (own !== latest) return;
  // The preview needs to know only that there is a password.
  const body = new URLSearchParams(Array.from(new FormData(form), ([name, value]) => [name, name === "password" && value ? "set" : String(value)]));
  const html = await fetch(builder.dataset.draft ?? "", { method: "POST", body }).then((response) => (response.ok ? response.text() : ""), () => "");
  if (own !== latest) return;
  const drawn = new DOMParser().parseFromString(html, "text/html");
  if (!html) builder.querySelector("#alias-note .free")?.remove(); // That was said of another name.
  for (const part of builder.querySelectorAll("[data-live]")) {
    const fresh = drawn.getElementById(part.id);
    if (fresh && fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
}

builder.addEventListener("input", ({ target }) => {
  if (target === field("#alias")) field("#alias").removeAttribute("aria-invalid");
  if (target !== newTag) preview();
});

// After Back, the name that the preview shows has probably gone to the link that was just created.
addEventListener("pageshow", (event) => {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (event.persisted || arrival?.type === "back_forward") preview();
});
