// Dialogs and passing messages.

import { h } from "./dom.js";
import { form } from "./form.js";
import { explain, t } from "./language.js";
import { button, icon } from "./widgets.js";

/** @import {Child} from "./dom.js" */

const TOAST_MS = 6000;

export const toasts = h("div", { class: "toasts", role: "status" });

/** @type {(text: string, kind?: "good" | "bad") => void} */
export function toast(text, kind = "good") {
  const message = h("p", { class: kind }, text);
  toasts.replaceChildren(message);
  setTimeout(() => message.remove(), TOAST_MS);
}

/** @type {(error: unknown) => void} */
export const toastError = (error) => toast(explain(error), "bad");

/** @type {(title: string, ...children: Child[]) => HTMLDialogElement} */
export function openDialog(title, ...children) {
  const close = { class: "plain close", "aria-label": t.close, onclick: () => dialog.close() };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", {}, title),
    ...children,
    button(close, icon("close")),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * A form in a dialog, which stays open with all that was typed until `submit` succeeds.
 *
 * @param {{title: string, action: string, danger?: boolean, submit: () => Promise<void>}} options
 * @param {...Child} children
 */
export function ask({ title, action, danger = false, submit }, ...children) {
  const buttons = [
    button({ autofocus: danger, onclick: () => dialog.close() }, t.goBack),
    button({ type: "submit", class: danger ? "danger" : "primary" }, action),
  ];
  const dialog = openDialog(
    title,
    form(() => submit().then(closeDialogs), children, buttons),
  );
}
