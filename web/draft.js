// Keeps what the visitor has typed across a reload. It stays in this tab, and
// goes when the tab is closed.

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
export function keepDraft(field) {
  const key = `weft-draft-${field.id}`;
  const save = () =>
    withStorage((storage) => {
      storage.removeItem(key); // if the new text is too long, an older one must not come back
      storage.setItem(key, field.value);
    });
  // The visitor may have been quicker than this script.
  if (field.value !== field.defaultValue) save();
  else withStorage((storage) => (field.value = storage.getItem(key) ?? field.value));
  field.addEventListener("input", save);
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // Storage may be forbidden or full. That costs only the draft.
  }
}
