// The dialogs that create and change an event.

import * as api from "./api.js";
import { ask, toast } from "./dialog.js";
import { h } from "./dom.js";
import {
  Mistake,
  choiceField,
  durationField,
  labelled,
  numberField,
  readNumber,
  readText,
  textField,
  timeField,
} from "./form.js";
import { number, t } from "./language.js";
import { button, icon } from "./widgets.js";

/** @import {SaleEvent} from "./api.js" */
/** @import {Field} from "./form.js" */

/** @type {(...fields: {element: HTMLElement}[]) => HTMLElement} */
const row = (...fields) => h("div", { class: "row" }, ...fields.map((field) => field.element));

/** @type {(...fields: {element: HTMLElement}[]) => HTMLElement} */
const segments = (...fields) => h("div", { class: "segments" }, ...fields.map((f) => f.element));

/** @type {(fields: [string, Field<unknown>][]) => object} */
const read = (fields) => Object.fromEntries(fields.map(([name, field]) => [name, field.read()]));

/** @param {SaleEvent} [event] */
function settingFields(event) {
  const limit = { name: "limit_per_customer", value: event?.limit_per_customer ?? null };
  const [hold, longest] = [event?.hold_seconds ?? null, event?.max_hold_seconds ?? null];
  return {
    name: textField(t.name, { name: "name", value: event?.name ?? null }, t.nameHint),
    limit_per_customer: numberField(t.limit, limit, t.limitHint),
    opens_at: timeField(t.opens, "opens_at", event?.opens_at ?? null, t.opensHint),
    closes_at: timeField(t.closes, "closes_at", event?.closes_at ?? null, t.closesHint),
    hold_seconds: durationField(t.hold, "hold_seconds", hold, t.holdHint),
    max_hold_seconds: durationField(t.longestHold, "max_hold_seconds", longest, t.longestHoldHint),
  };
}

/** @returns {{element: HTMLElement, read: () => object[]}} */
function itemsField() {
  /** @type {Set<{sku: HTMLInputElement, stock: HTMLInputElement}>} */
  const items = new Set();
  const rows = h("div", { class: "item-rows" });
  const more = button({ class: "plain", onclick: () => add().focus() }, icon("add"), t.addItem);

  function add() {
    /** @type {(label: string, inputmode: string) => HTMLInputElement} */
    const input = (label, inputmode) =>
      h("input", { "aria-label": label, placeholder: label, inputmode, required: true });
    const item = { sku: input(t.sku, "text"), stock: input(t.stock, "numeric") };
    const onclick = () => {
      items.delete(item);
      element.remove();
      more.focus();
    };
    const remove = button({ class: "plain", "aria-label": t.removeItem, onclick }, icon("close"));
    const element = h("div", { class: "controls" }, item.sku, item.stock, remove);
    items.add(item);
    rows.append(element);
    return item.sku;
  }

  function readItems() {
    const [first] = items;
    const filled = [...items].filter(({ sku, stock }) => (sku.value + stock.value).trim());
    if (filled.length === 0) throw new Mistake(first?.sku ?? add(), t.required);
    for (const { sku, stock } of items) sku.name = stock.name = "";
    const skus = new Set();
    return filled.map(({ sku, stock }, index) => {
      [sku.name, stock.name] = [`items[${index}].sku`, `items[${index}].stock`];
      if (skus.has(readText(sku))) throw new Mistake(sku, t.skuTwice);
      skus.add(readText(sku));
      return { sku: readText(sku), stock: readNumber(stock) };
    });
  }

  add();
  add();
  return { element: h("div", { class: "items-field", hidden: true }, rows, more), read: readItems };
}

export function askToCreate() {
  const fields = {
    id: textField(t.id, { name: "id", required: true }, t.idHint),
    ...settingFields(),
    paused: choiceField(t.startPaused, { name: "paused" }, t.startPausedHint),
    rehearsal: choiceField(t.rehearsal, { name: "rehearsal" }, t.rehearsalHint),
  };
  const stock = numberField(t.stock, { name: "stock", required: true });
  const items = itemsField();
  const onchange = () => {
    stock.element.hidden = withItems.read();
    items.element.hidden = !withItems.read();
  };
  const kind = { type: "radio", name: "kind", onchange };
  const plain = choiceField(t.oneKind, { ...kind, checked: true });
  const withItems = choiceField(t.severalItems, kind);

  async function submit() {
    const settings = read(Object.entries(fields));
    const units = withItems.read() ? { items: items.read() } : { stock: stock.read() };
    const event = await api.createEvent({ ...settings, ...units });
    location.hash = `#/events/${event.id}`;
  }

  ask(
    { title: t.newEvent, action: t.create, submit },
    row(fields.id, fields.name),
    h("div", { class: "well" }, segments(plain, withItems), stock.element, items.element),
    row(fields.opens_at, fields.closes_at),
    row(fields.hold_seconds, fields.max_hold_seconds),
    row(fields.limit_per_customer, { element: segments(fields.paused, fields.rehearsal) }),
  );
}

/** @type {(event: SaleEvent, changed: () => void) => void} */
export function askToEdit(event, changed) {
  const fields = settingFields(event);

  // Sending only what changed keeps a colleague's edit, and the seconds of a time.
  async function submit() {
    await api.editEvent(event.id, read(Object.entries(fields).filter(([, f]) => f.isChanged())));
    toast(t.saved);
    changed();
  }

  ask(
    { title: t.editEvent, action: t.save, submit },
    row(fields.name, fields.limit_per_customer),
    row(fields.opens_at, fields.closes_at),
    row(fields.hold_seconds, fields.max_hold_seconds),
  );
}

/** @type {(event: SaleEvent, changed: () => void) => void} */
export function askToAdjust(event, changed) {
  const direction = { type: "radio", name: "direction" };
  const add = choiceField(t.addUnits, { ...direction, checked: true });
  const take = choiceField(t.takeUnits, direction);
  const options = event.items.map(({ sku, remaining }) =>
    h("option", { value: sku }, `${sku} (${t.someRemaining(number(remaining))})`),
  );
  const sku = options.length > 0 ? h("select", { name: "sku" }, ...options) : null;
  const units = numberField(t.units, { name: "delta", required: true, autofocus: true });
  const reason = textField(t.reason, { name: "reason" }, t.reasonHint);
  // One key for the dialog: submitting again after a lost answer adjusts only once.
  const key = `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;

  async function submit() {
    const delta = (units.read() ?? 0) * (add.read() ? 1 : -1);
    await api.adjustStock(event.id, { delta, sku: sku?.value, reason: reason.read() }, key);
    toast(t.adjusted);
    changed();
  }

  ask(
    { title: t.adjustStock, action: t.adjustStock, submit },
    segments(add, take),
    sku ? row({ element: labelled(t.item, sku) }, units) : units.element,
    reason.element,
  );
}

/** @type {(event: SaleEvent) => void} */
export function askToDelete(event) {
  async function submit() {
    await api.deleteEvent(event.id);
    toast(t.deleted(event.id));
    location.hash = "#/";
  }

  ask(
    { title: t.deleteEvent, action: t.deleteEvent, danger: true, submit },
    h("p", {}, event.rehearsal ? t.deleteRehearsalWarning(event.id) : t.deleteWarning(event.id)),
  );
}
