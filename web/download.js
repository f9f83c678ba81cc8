// Downloads a file over a connection that may stall or break.

import { Failure, messageOf } from "./failure.js";
import { patience } from "./patience.js";

/** In a row. An attempt that takes a resumable download further starts the count anew. */
const maxFailures = 3;

/**
 * @typedef {object} Progress
 * @property {number} bytes
 * @property {number} total Zero if it is not known.
 * @property {string} setback Why this is not the first attempt, if it is not.
 */

/**
 * What has arrived of one version of a file.
 * @typedef {{pieces: Uint8Array[], bytes: number, total: number, version: string | null}} Part
 */

/** @returns {Part} */
const nothing = () => ({ pieces: [], bytes: 0, total: 0, version: null });

/**
 * Without a version, the rest could be that of another file.
 * @param {Part} part
 */
const canResume = (part) => part.bytes > 0 && part.version !== null;

/**
 * @param {URL} url
 * @param {{signal: AbortSignal, onProgress: (progress: Progress) => void}} options
 * @returns {Promise<Uint8Array<ArrayBuffer>>} The file as the server ended it, which is no proof that it is whole.
 */
export async function download(url, { signal, onProgress }) {
  const part = nothing();
  let setback = "";
  let failures = 0;
  let furthest = 0;
  const report = () => onProgress({ bytes: part.bytes, total: part.bytes <= part.total ? part.total : 0, setback });
  for (;;) {
    const silence = new AbortController();
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let watchdog;
    const heard = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => silence.abort(new Error(`nothing came for ${patience() / 1000} s`)), patience());
      report();
    };
    try {
      heard();
      await receive(url, part, AbortSignal.any([signal, silence.signal]), heard);
      return join(part);
    } catch (error) {
      if (signal.aborted || error instanceof Failure) throw error;
      setback = silence.signal.aborted ? "The server went silent." : "The connection failed.";
      failures = canResume(part) && part.bytes > furthest ? 1 : failures + 1;
      furthest = Math.max(furthest, part.bytes);
      if (failures === maxFailures) {
        const advice = "Check that you are online, and signed in if this network asks for that. Then try again.";
        throw new Failure(`${setback} ${advice}`, `${url}: ${messageOf(silence.signal.reason ?? error)}`);
      }
    } finally {
      clearTimeout(watchdog);
      silence.abort(); // ends a response that was not read
    }
    report();
    // With no network an attempt fails at once, so a short outage would use them all up.
    await pause((failures * patience()) / 10, signal);
  }
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} signal Ends the pause early.
 */
function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    signal.addEventListener("abort", resolve);
  });
}

/**
 * Adds to a part as much of the rest as one connection delivers.
 * @param {URL} url
 * @param {Part} part
 * @param {AbortSignal} signal
 * @param {() => void} heard Called on each sign of life.
 */
async function receive(url, part, signal, heard) {
  const resuming = canResume(part);
  const headers = new Headers(resuming ? { Range: `bytes=${part.bytes}-` } : {});
  const response = await fetch(url, { signal, headers, cache: "no-store", referrerPolicy: "no-referrer" });
  const version = response.headers.get("ETag") ?? response.headers.get("Last-Modified");
  if (response.status === 200) {
    Object.assign(part, nothing(), { version, total: Number(response.headers.get("Content-Length")) });
  } else if (!resuming) {
    throw refusal(url, response.status);
  } else if (response.status !== 206 || version !== part.version) {
    Object.assign(part, nothing());
    throw new Error("the server cannot resume");
  }
  heard();
  const sink = new WritableStream({
    write(piece) {
      part.pieces.push(piece);
      part.bytes += piece.length;
      heard();
    },
  });
  await response.body?.pipeTo(sink);
}

/**
 * @param {URL} url
 * @param {number} status
 */
function refusal(url, status) {
  const message =
    status === 404
      ? "The server lacks a file that the page needs. Tell whoever hosts this page."
      : "The server refused the download. Sign in if this network asks for that, or try again later.";
  return new Failure(message, `${url}: HTTP status ${status}`);
}

/** @param {Part} part */
function join({ pieces, bytes }) {
  const file = new Uint8Array(bytes);
  let offset = 0;
  for (const piece of pieces) {
    file.set(piece, offset);
    offset += piece.length;
  }
  return file;
}
