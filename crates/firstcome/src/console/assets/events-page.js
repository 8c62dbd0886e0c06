// All events, with their status and stock.

import * as api from "./api.js";
import { h, update } from "./dom.js";
import { askToCreate } from "./event-forms.js";
import { explain, t } from "./language.js";
import { watch } from "./watch.js";
import {
  Pager,
  badge,
  button,
  counterColumns,
  emptyState,
  icon,
  loading,
  table,
} from "./widgets.js";

/** @import {SaleEvent} from "./api.js" */
/** @import {Column} from "./widgets.js" */

const PAUSE_MS = 2000;
const PAGE_ROWS = 25;

/** @type {(event: SaleEvent) => HTMLElement} */
const title = ({ id, name, rehearsal }) =>
  h(
    "div",
    {},
    h("a", { class: "row-link", href: `#/events/${id}` }, name ?? id),
    h("small", {}, [name && id, rehearsal && t.rehearsal].filter(Boolean).join(" · ")),
  );

/** @type {(page: AbortSignal) => HTMLElement} */
export function eventsPage(page) {
  const pager = new Pager();
  const list = h("div", { class: "card events" }, loading());
  const create = () => button({ class: "primary", onclick: askToCreate }, icon("add"), t.newEvent);
  /** @type {Column<SaleEvent>[]} */
  const columns = [
    { heading: t.event, class: "text", cell: title },
    { heading: t.status, cell: (event) => badge(event.status) },
    ...counterColumns(),
  ];

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const { data, next } = await api.listEvents({ limit: PAGE_ROWS, after: pager.after }, signal);
    const shown =
      data.length > 0
        ? table(columns, data, (event) => event.id)
        : emptyState("stock", t.noEvents, t.noEventsHint, create());
    update(list, shown, pager.buttons(next, refresh));
  }

  const refresh = watch(page, PAUSE_MS, load, (error) =>
    update(list, emptyState("warning", t.cannotLoad, explain(error))),
  );
  return h("div", { class: "page" }, h("header", {}, h("h1", {}, t.events), create()), list);
}
