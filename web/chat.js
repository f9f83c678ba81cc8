// The panel that holds a conversation with a language model.

import { describeChoice, loadChat, recover } from "./chat_model.js";
import { find, html } from "./dom.js";
import { Failure } from "./failure.js";
import { Panel } from "./panel.js";

/** @typedef {{role: string, content: string}} Message */
/** @typedef {{text: string, tokens: number, rate: number}} Update */

/** Far more than a model's context holds, and quick to refuse. */
const maxCharacters = 100_000;

/** @type {Record<string, string>} */
const endings = {
  end: "Answered.",
  limit: "The answer reached this page’s limit on length.",
  full: "The conversation has filled the model’s context. Start a new chat.",
};

/** @param {import("./weft.js").Program} main The page's main program, which knows what devices there are. */
export async function chatPanel(main) {
  const root = find("#chat");
  const log = find(".turns", root);
  const rate = find(".rate", root);
  const field = /** @type {HTMLTextAreaElement} */ (find("#message"));
  const picker = /** @type {HTMLInputElement} */ (find("#gguf"));
  const onWebGPU = /** @type {HTMLInputElement} */ (find("#chat-webgpu"));
  const ownName = find(".model-name", root).textContent;

  /** @type {File | undefined} */
  let file;
  /** @type {{messages: Message[]}} A new chat replaces it, so that an answer still under way cannot write to that one. */
  let chat = { messages: [] };
  const choice = () => ({ folder: new URL(root.dataset.chatModel ?? "", document.baseURI), file, webGPU: onWebGPU.checked });

  /** @type {import("./panel.js").Job} */
  async function send(signal) {
    const [own, before, question] = [chat, chat.messages, field.value.trim()];
    if (!question) throw new Failure("Type a message first.");
    if (question.length > maxCharacters) {
      throw new Failure(`The message has ${question.length} characters, and this page takes ${maxCharacters}. Shorten it.`);
    }
    field.value = rate.textContent = "";
    const answer = drawTurn("assistant", "");
    log.append(drawTurn("user", question), answer);
    log.scrollTop = log.scrollHeight;
    log.ariaBusy = "true"; // a screen reader then reads the answer once
    try {
      return await ask(own, question, answer, signal);
    } finally {
      log.ariaBusy = "false";
      if (own === chat && own.messages.length === before.length) {
        // The model never took the message, so it goes back to where it can be edited.
        answer.previousSibling?.remove();
        answer.remove();
        field.value = [question, field.value].join("\n").trim();
      }
      await showChoice();
    }
  }

  /**
   * @param {{messages: Message[]}} own
   * @param {string} question
   * @param {HTMLElement} answer
   * @param {AbortSignal} signal
   */
  async function ask(own, question, answer, signal) {
    /** @type {import("./model.js").Options["report"]} */
    const report = (text, fraction) => {
      if (!signal.aborted) panel.report(text, fraction);
    };
    const go = await loadChat(choice(), { signal, report });
    report("Reading the conversation…");
    /** @param {Update | null} update It is null while the model only listens for a stop. */
    function onProgress(update) {
      if (!update) return;
      if (update.tokens === 1) report("Answering…");
      follow(log, () => answer.append(update.text));
      if (update.rate) rate.textContent = `${update.tokens} tokens, ${update.rate.toFixed(1)} a second`;
    }
    try {
      const ending = await go.reply(own.messages, question, Number(root.dataset.maxTokens), { signal, onProgress });
      if (ending in endings) return endings[ending];
    } catch (error) {
      if (!signal.aborted) await recover();
      throw new Failure("The model could not answer. Try again, or choose the other device.", error);
    } finally {
      // The model may have got a token further than the page saw.
      /** @type {Message[]} */
      const messages = (await go.messages().catch(() => null)) ?? [];
      if (messages.length === own.messages.length + 2 && messages.at(-2)?.content === question) {
        own.messages = messages;
        answer.textContent = messages[messages.length - 1].content;
      }
    }
    throw new Failure("With this message, the conversation is too long for the model. Shorten it, or start a new chat.");
  }

  async function showChoice() {
    find(".model-name", root).textContent = file?.name ?? ownName;
    find(".own-model", root).hidden = !file;
    const described = file;
    const note = await describeChoice(choice());
    if (file === described) find(".empty span", root).textContent = note;
  }

  /** @param {File | undefined} model */
  function startOver(model) {
    file = model;
    chat = { messages: [] };
    log.replaceChildren();
    rate.textContent = "";
    panel.reset("Enter sends, and Shift+Enter starts a new line.");
    return showChoice();
  }

  const { info, noWebGPU } = await main.device();
  onWebGPU.disabled = Boolean(noWebGPU);
  // A software adapter is far slower than the CPU that it runs on.
  onWebGPU.checked = !noWebGPU && info.class !== "software adapter";
  /** @type {HTMLInputElement} */ (find("#chat-cpu")).checked = !onWebGPU.checked;

  const panel = new Panel("chat", send);
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (root.dataset.state !== "running" && field.reportValidity()) panel.start();
  };
  picker.onchange = () => {
    if (picker.files?.length) startOver(picker.files[0]);
    picker.value = ""; // so that the same file can be picked again
  };
  find(".pick", root).onclick = () => picker.click();
  find(".own-model", root).onclick = () => startOver(undefined);
  find(".new-chat", root).onclick = () => startOver(file);
  await startOver(undefined);
}

/**
 * @param {string} role
 * @param {string} content
 */
function drawTurn(role, content) {
  return html("p", { class: role, dir: "auto" }, content);
}

/**
 * Keeps the end of the log in view as it grows, unless the visitor has scrolled away from it.
 * @param {HTMLElement} log
 * @param {() => void} grow
 */
function follow(log, grow) {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 16;
  grow();
  if (atEnd) log.scrollTop = log.scrollHeight;
}
