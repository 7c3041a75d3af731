// @ts-check
// Import and export, in steps that each fit one request to Lambda.

/**
 * @typedef {{line: number, text: string, isError: boolean}} Note
 * @typedef {{code?: string, alias?: string, url: string, title?: string, createdAt?: string, clicks?: number}} Sample
 * @typedef {{imported: number, present: number, failed: number, skipped: number}} Summary
 * @typedef {Summary & {rows: number, dateOrder: string, warning: string, sample: Sample[], notes: Note[]}} Result
 */

const maxUploadBytes = 4 << 20;

/** @param {number} n @param {string} noun @returns {string} */
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Element} form @param {string} selector @returns {HTMLElement} */
const part = (form, selector) => /** @type {HTMLElement} */ (form.querySelector(selector));

/** @param {Element} form @param {string} text @param {boolean} [isError] @returns {void} */
function say(form, text, isError = false) {
  part(form, ".status").textContent = text;
  part(form, ".status").classList.toggle("error", isError);
}

/**
 * Every step can be sent again, so it is, while Hop is busy or out of reach.
 * @param {string} address @param {RequestInit} [options] @returns {Promise<Response>}
 */
async function step(address, options) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(address, options).catch(() => null);
    if (response?.ok) return response;
    if (attempt === 5 || (response && response.status !== 429 && response.status < 500)) {
      const problem = await response?.json().catch(() => null);
      throw new Error(response?.status === 401 ? "You are signed out. Reload the page." : (problem?.detail ?? "Hop cannot be reached. Try again."));
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * Number(response?.headers.get("Retry-After") ?? attempt)));
  }
}

/** @param {HTMLFormElement} form @param {() => Promise<void>} work @returns {Promise<void>} */
async function busy(form, work) {
  const controls = /** @type {NodeListOf<HTMLButtonElement>} */ (form.querySelectorAll("button, [type=file]"));
  for (const control of controls) control.disabled = true;
  await work().catch((/** @type {Error} */ error) => say(form, error.message, true));
  for (const control of controls) control.disabled = false;
}

/** @param {string} verb @param {Summary} summary @returns {string} */
const describe = (verb, { imported, present, failed, skipped }) =>
  [`${verb} ${counted(imported, "link")}`, present && `${present} already there`, skipped && `${skipped} on other domains`, failed && `${failed} cannot go in`]
    .filter(Boolean).join("; ") + ".";

/** @param {HTMLFormElement} form @returns {void} */
function setUpImport(form) {
  const chooser = /** @type {HTMLInputElement} */ (part(form, "#file"));
  const progress = /** @type {HTMLProgressElement} */ (part(form, "progress"));
  const [run, sample, notes] = ["#run-import", ".scroll", ".notes"].map((selector) => part(form, selector));
  let body = new Blob();
  let options = new URLSearchParams();

  /** @returns {Promise<Result>} */
  const send = async () => (await step(`/app/import?${options}`, { method: "POST", body })).json();

  /** @param {Note[]} more @returns {void} */
  const addNotes = (more) => {
    for (const { line, text, isError } of more) {
      notes.append(Object.assign(document.createElement("li"), { textContent: `Line ${line}: ${text}`, className: isError ? "error" : "" }));
      notes.hidden = false;
    }
  };

  /** @returns {void} */
  const reset = () => {
    notes.replaceChildren();
    run.hidden = sample.hidden = notes.hidden = progress.hidden = true;
  };

  form.addEventListener("change", () => busy(form, async () => {
    const file = chooser.files?.[0];
    if (!file) return;
    reset();
    say(form, `Reading ${file.name}…`);
    body = await new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).blob();
    if (body.size > maxUploadBytes) throw new Error("The file is too large to upload. The command hop import takes any size.");
    options = new URLSearchParams(Array.from(new FormData(form), ([name, value]) => [name, String(value)]));
    const preview = await send().catch((/** @type {Error} */ error) => {
      if (error.message.includes("--")) part(form, "details").setAttribute("open", "");
      throw new Error(error.message.replace(/(with|as in) --.*/, "under Options."));
    });
    options.set("date-order", preview.dateOrder);
    progress.max = preview.rows;
    part(form, "tbody").replaceChildren(...preview.sample.map((link) => {
      const row = document.createElement("tr");
      for (const text of [link.code ?? link.alias ?? "(new)", link.url, link.title ?? "", link.createdAt?.slice(0, 10) ?? ""]) {
        Object.assign(row.insertCell(), { textContent: text, dir: "auto" });
      }
      Object.assign(row.insertCell(), { textContent: (link.clicks ?? 0).toLocaleString("en"), className: "number" });
      return row;
    }));
    addNotes(preview.notes);
    say(form, `${describe("Ready to import", preview)} ${preview.warning.replace("--domain keeps", "an option keeps")}`);
    run.hidden = sample.hidden = preview.imported === 0;
  }));

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (run.hidden) return;
    busy(form, async () => {
      reset();
      progress.hidden = false;
      const total = { imported: 0, present: 0, failed: 0, skipped: 0 };
      for (progress.value = 0; progress.value < progress.max; ) {
        say(form, `Importing: ${progress.value.toLocaleString("en")} of ${counted(progress.max, "row")} are done. Keep this page open.`);
        options.set("done", String(progress.value));
        const result = await send();
        for (const name of /** @type {(keyof Summary)[]} */ (Object.keys(total))) total[name] += result[name];
        addNotes(result.notes);
        progress.value = result.rows;
      }
      say(form, describe("Imported", total));
    });
  });
}

/** @param {HTMLFormElement} form @returns {void} */
function setUpExport(form) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const format = /** @type {HTMLButtonElement} */ (event.submitter).value;
    busy(form, async () => {
      /** @type {Blob[]} */
      const pages = [];
      let count = 0;
      let cursor = "";
      do {
        say(form, `Exporting: ${counted(count, "link")} so far…`);
        const response = await step(`/app/export?${new URLSearchParams({ format, cursor })}`);
        pages.push(await response.blob());
        count += Number(response.headers.get("Hop-Count"));
        cursor = response.headers.get("Hop-Next") ?? "";
      } while (cursor);
      Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob(pages)), download: `hop-links.${format}` }).click();
      say(form, `Exported ${counted(count, "link")}.`);
    });
  });
}

const importForm = document.querySelector("form#import");
if (importForm instanceof HTMLFormElement) setUpImport(importForm);
setUpExport(/** @type {HTMLFormElement} */ (document.querySelector("form#export")));
