// Loads the page's modules, and says why if the demo does not start. This is a
// classic script that needs no other, so that it runs where modules do not.

/**
 * @param {string} title
 * @param {...(string | Node)} note
 */
function tell(title, ...note) {
  document.querySelector("#device h2")?.replaceChildren(title);
  document.querySelector("#device .note")?.replaceChildren(...note);
}

/**
 * @param {string} advice What happened, and what to do.
 * @param {string} [detail]
 */
function fail(advice, detail = "") {
  tell(
    "The demo could not start",
    Object.assign(document.createElement("span"), { className: "wrong", textContent: advice }),
    Object.assign(document.createElement("small"), { textContent: detail }),
  );
}

async function start() {
  tell("Starting…");
  // A slow download looks like one that has stalled, so the page goes on waiting.
  const timer = setTimeout(
    () => tell("Still loading", "The page’s files are slow to arrive. If the connection has stalled, reload the page."),
    1000 * Number(document.body.dataset.patience),
  );
  try {
    const app = await import("./app.js");
    const go = await app.loadProgram();
    clearTimeout(timer);
    tell("Starting…", "Asking the browser for a GPU.");
    await app.startPanels(go);
  } catch (error) {
    clearTimeout(timer);
    fail(
      "One of its files may be missing, or the network may have sent a sign-in page in its place. " +
        "Check the connection, and reload the page.",
      String(error),
    );
  }
}

if (location.protocol === "file:") {
  fail("Browsers do not run it from a disk. Serve this folder over HTTP, or use “go run ./cmd/demo serve”.");
} else if (!globalThis.WebAssembly) {
  fail("This browser has WebAssembly turned off. Turn it on, or use another browser.");
} else {
  start();
}
