/** @returns {number} The milliseconds after which a silent server or GPU counts as gone. */
export function patience() {
  return 1000 * Number(document.body.dataset.patience);
}
