// One event, live.

import * as api from "./api.js";
import { chart } from "./chart.js";
import { h, update } from "./dom.js";
import { actions } from "./event-actions.js";
import { askToDelete } from "./event-forms.js";
import { dateAndTime, duration, explain, number, t, zone } from "./language.js";
import { orderList } from "./orders.js";
import { watch } from "./watch.js";
import {
  PLACES,
  badge,
  button,
  card,
  counterColumns,
  emptyState,
  factList,
  icon,
  loading,
  stockBar,
  table,
} from "./widgets.js";

/** @import {Item, SaleEvent} from "./api.js" */
/** @import {Child} from "./dom.js" */
/** @import {Column} from "./widgets.js" */

const PAUSE_MS = 1000;
/** The chart loads when the counters move, and this often besides, since moves can cancel out. */
const CHART_MAX_AGE_MS = 15_000;

/** @type {(event: SaleEvent) => HTMLElement} */
const heading = ({ id, name, status, rehearsal }) =>
  h(
    "div",
    { class: "title" },
    h("h1", {}, name ?? id),
    badge(status),
    rehearsal && h("span", { class: "badge" }, t.rehearsal),
  );

/** @type {(event: SaleEvent) => Child[]} */
function counters(event) {
  const figures = [...PLACES.toReversed(), /** @type {const} */ ("stock")].map((place) =>
    h(
      "div",
      { class: place },
      h("dt", { class: place === "stock" ? null : "key" }, t[place]),
      h("dd", {}, number(event[place])),
    ),
  );
  return [h("dl", {}, ...figures), stockBar(event)];
}

/** @type {(event: SaleEvent) => Child[]} */
function settings(event) {
  const { opens_at, closes_at, limit_per_customer, hold_seconds, max_hold_seconds } = event;
  const mayBeDeletable = event.rehearsal || event.held + event.confirmed === 0;
  return [
    factList([
      [t.id, h("code", {}, event.id)],
      [t.opens, dateAndTime(opens_at ?? event.created_at)],
      [t.closes, closes_at ? dateAndTime(closes_at) : t.never],
      [t.timeZone, zone()],
      [t.limit, limit_per_customer ? number(limit_per_customer) : t.none],
      [t.hold, hold_seconds ? duration(hold_seconds) : t.none],
      [t.longestHold, max_hold_seconds !== null && duration(max_hold_seconds)],
    ]),
    mayBeDeletable &&
      button({ class: "caution", onclick: () => askToDelete(event) }, t.deleteEvent),
  ];
}

/** @type {(items: Item[]) => HTMLElement} */
function itemsCard(items) {
  /** @type {Column<Item>[]} */
  const columns = [{ heading: t.sku, class: "text", cell: ({ sku }) => sku }, ...counterColumns()];
  const rows = table(columns, items, ({ sku }) => sku);
  return card(t.items, h("div", { class: "items" }, rows));
}

/** @type {(page: AbortSignal, id: string) => HTMLElement} */
export function eventPage(page, id) {
  const parts = {
    header: h("header"),
    counters: h("section", { class: "card counters" }),
    settings: h("div", { class: "settings" }),
    items: h("div"),
  };
  const sale = chart();
  const notice = h("div", { class: "card" }, loading());
  const body = h("div", { class: "page", hidden: true });
  let charted = { counters: "", at: 0 };

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const event = await api.getEvent(id, signal);
    const moved = PLACES.map((place) => event[place]).join();
    if (moved !== charted.counters || Date.now() - charted.at > CHART_MAX_AGE_MS) {
      sale.show((await api.getHistory(id, signal)).points);
      charted = { counters: moved, at: Date.now() };
    }
    document.title = `${event.name ?? id} · firstcome`;
    update(parts.header, heading(event), actions(event, refresh));
    update(parts.counters, ...counters(event));
    update(parts.settings, ...settings(event));
    update(parts.items, event.items.length > 0 && itemsCard(event.items));
    [notice.hidden, body.hidden] = [true, false];
  }

  const refresh = watch(page, PAUSE_MS, load, (error) => {
    update(notice, emptyState("warning", t.cannotLoad, explain(error)));
    [notice.hidden, body.hidden] = [false, true];
  });

  body.append(
    parts.header,
    parts.counters,
    h("div", { class: "split" }, card(t.chart, sale.element), card(t.settings, parts.settings)),
    parts.items,
    card(t.orders, orderList(page, id, refresh)),
  );
  return h("div", {}, h("a", { class: "back", href: "#/" }, icon("back"), t.events), notice, body);
}
