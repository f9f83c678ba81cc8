// Errors that are worded for the visitor.

export class Failure extends Error {
  /**
   * @param {string} message What happened, and what to do.
   * @param {unknown} [cause] The technical reason, which is shown second.
   */
  constructor(message, cause) {
    super(message, { cause });
    this.detail = cause === undefined ? "" : messageOf(cause);
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  // An error from a frame is no instance of this page's Error.
  return /** @type {Partial<Error> | undefined} */ (error)?.message ?? String(error);
}
