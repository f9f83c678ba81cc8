// Watches the demo page until each entrant of the race has a result, stops the
// race, and posts what the page then shows.

/** @type {(selector: string) => string} */
const textOf = (selector) => document.querySelector(selector)?.textContent ?? "";

/** @param {() => boolean} holds */
async function until(holds) {
  while (!holds()) await new Promise((resolve) => setTimeout(resolve, 100));
}

const panel = /** @type {HTMLElement} */ (document.querySelector("#multiply"));
const rows = () => [...panel.querySelectorAll("table")].flatMap((table) => [...table.tBodies[0].rows]);
const running = () => panel.dataset.state === "running";

await until(() => panel.dataset.state !== undefined || textOf("#device .wrong") !== "");
await until(() => !running() || (rows().length > 0 && rows().every((row) => row.querySelector("b"))));
if (running()) /** @type {HTMLElement} */ (panel.querySelector(".run")).click();
await until(() => !running());

await fetch("/sighting", {
  method: "POST",
  body: JSON.stringify({
    device: textOf("#device"),
    note: textOf("#device .note"),
    state: panel.dataset.state ?? "failed",
    status: textOf("#multiply [role=status]"),
    rows: rows().map((row) => [row.cells[0], ...row.cells[1].children].map((e) => e.textContent).join(" ")),
  }),
});
