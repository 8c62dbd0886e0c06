// Forms and their fields. A field is named as in the API, so a refusal can point at it.

import { Problem } from "./api.js";
import { h } from "./dom.js";
import { SECONDS_IN, explain, t, unitOf, wordFor, zone } from "./language.js";

/** @import {Attributes, Child} from "./dom.js" */

/**
 * @template T
 * @typedef {{element: HTMLElement, read: () => T, isChanged: () => boolean}} Field
 */

/** What was typed can't be sent. */
export class Mistake extends Error {
  /** @param {HTMLInputElement} input @param {string} message */
  constructor(input, message) {
    super(message);
    this.input = input;
  }
}

/** @type {(submit: () => Promise<void>, children: Child[], buttons: Child[]) => HTMLFormElement} */
export function form(submit, children, buttons) {
  const alert = h("div", { class: "alert", role: "alert" });
  const footer = h("footer", {}, alert, ...buttons);
  const element = h("form", { novalidate: true, autocomplete: "off" }, ...children, footer);
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    alert.replaceChildren();
    for (const input of element.querySelectorAll("input")) input.ariaInvalid = null;
    try {
      await submit();
    } catch (error) {
      alert.append(...pointAt(element, error));
    }
    element.ariaBusy = null;
  };
  return element;
}

/** @type {(element: HTMLFormElement, error: unknown) => (Node | string)[]} */
function pointAt(element, error) {
  /** @type {(input: HTMLInputElement, advice: Node | string) => (Node | string)[]} */
  const mark = (input, advice) => {
    input.ariaInvalid = "true";
    input.focus();
    return [h("strong", {}, input.ariaLabel ?? input.labels?.[0]?.textContent), advice];
  };
  if (error instanceof Mistake) return mark(error.input, error.message);
  if (!(error instanceof Problem) || error.code !== "invalid_request") return [explain(error)];

  const [, name = "", advice = ""] = error.message.match(/^(\S+): (.*)/) ?? [];
  const input = element.querySelector(`input[name="${CSS.escape(name)}"]`);
  if (!(input instanceof HTMLInputElement)) return [h("span", { lang: "en" }, error.message)];
  return mark(input, Reflect.get(t.rules, name) ?? h("span", { lang: "en" }, advice));
}

let fieldCount = 0;

/** @type {(label: string, control: HTMLElement, hint?: Child, beside?: Child) => HTMLElement} */
export function labelled(label, control, hint, beside) {
  const id = (control.id = `field-${++fieldCount}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: id }, label),
    h("div", { class: "controls" }, control, beside),
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

/** @type {(input: HTMLInputElement) => () => boolean} */
const changeOf = (input) => () => input.value !== input.defaultValue || input.validity.badInput;

/** @type {(input: HTMLInputElement) => string | null} */
export function readText(input) {
  const text = input.value.trim();
  if (text === "" && input.required) throw new Mistake(input, t.required);
  return text || null;
}

/** @type {(input: HTMLInputElement) => number | null} Takes 1,000 and full-width digits too. */
export function readNumber(input) {
  const text = readText(input)?.normalize("NFKC");
  if (text === undefined) return null;
  if (!/^(\d+|\d{1,3}([, ]\d{3})+)$/.test(text)) throw new Mistake(input, t.wholeNumber);
  return Number(text.replace(/\D/g, ""));
}

/** @type {(label: string, attributes: Attributes, hint?: string) => Field<string | null>} */
export function textField(label, attributes, hint) {
  const input = h("input", { spellcheck: "false", autocapitalize: "off", ...attributes });
  const element = labelled(label, input, hint);
  return { element, read: () => readText(input), isChanged: changeOf(input) };
}

/** @type {(label: string, attributes: Attributes, hint?: string) => Field<number | null>} */
export function numberField(label, attributes, hint) {
  const input = h("input", { inputmode: "numeric", ...attributes });
  const element = labelled(label, input, hint);
  return { element, read: () => readNumber(input), isChanged: changeOf(input) };
}

/** @type {(label: string, name: string, seconds: number | null, hint: string) => Field<number | null>} */
export function durationField(label, name, seconds, hint) {
  const [, size] = unitOf(seconds ?? SECONDS_IN.minute);
  const input = h("input", { name, inputmode: "numeric", value: seconds && seconds / size });
  const units = Object.entries(SECONDS_IN).map(([unit, value]) =>
    h("option", { value, selected: value === size }, wordFor(t.timeUnits, unit)),
  );
  const unit = h("select", { "aria-label": t.unitOf(label) }, ...units);
  const read = () => {
    const count = readNumber(input);
    return count && count * Number(unit.value);
  };
  return { element: labelled(label, input, hint, unit), read, isChanged: () => read() !== seconds };
}

/** @type {(date: Date) => string} As a `datetime-local` input holds it, to the minute. */
const wallClock = (date) =>
  new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/** @type {(label: string, name: string, at: string | null, ifEmpty: string) => Field<string | null>} */
export function timeField(label, name, at, ifEmpty) {
  const value = at && wallClock(new Date(at));
  const input = h("input", { name, type: "datetime-local", max: "9999-12-30T23:59", value });
  // The offset is that of the chosen day, which summer time can make another than today's.
  const hint = () => (input.value ? zone(new Date(input.value)) : `${zone()}. ${ifEmpty}`);
  const hintText = h("span", {}, hint());
  input.oninput = () => hintText.replaceChildren(hint());
  const read = () => {
    if (input.validity.badInput) throw new Mistake(input, t.wholeTime);
    if (input.value === "") return null;
    const date = new Date(input.value);
    if (wallClock(date) !== input.value) throw new Mistake(input, t.skippedTime);
    return date.toISOString();
  };
  return { element: labelled(label, input, hintText), read, isChanged: changeOf(input) };
}

/** @type {(label: string, attributes: Attributes, hint?: string) => Field<boolean>} */
export function choiceField(label, attributes, hint) {
  const input = h("input", { type: "checkbox", ...attributes });
  const text = h("span", {}, label, hint && h("small", {}, hint));
  const element = h("label", { class: "choice" }, input, text);
  const isChanged = () => input.checked !== input.defaultChecked;
  return { element, read: () => input.checked, isChanged };
}
