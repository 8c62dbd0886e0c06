// The frame around the pages, and which page an address shows.

import { hasKey, session, useKey } from "./api.js";
import { closeDialogs, toasts } from "./dialog.js";
import { h, update } from "./dom.js";
import { eventPage } from "./event-page.js";
import { eventsPage } from "./events-page.js";
import { keyPage } from "./key-page.js";
import { CLOCK, otherLanguage, switchLanguage, t, time } from "./language.js";
import { orderList } from "./orders.js";
import { connection } from "./watch.js";
import { button, icon } from "./widgets.js";

const navigation = h("nav");
const banner = h("div", { class: "banner", role: "alert" });
const main = h("main", { tabindex: -1 });
let page = new AbortController();
let needsKey = false;

const isOnOrders = () => location.hash === "#/orders";

/** @type {(signal: AbortSignal) => HTMLElement} */
function pageAtAddress(signal) {
  if (needsKey) return keyPage(() => setNeedsKey(false));
  const [, event] = location.hash.match(/^#\/events\/([\w-]+)$/) ?? [];
  if (event) return eventPage(signal, event);
  if (!isOnOrders()) return eventsPage(signal);
  return h(
    "div",
    { class: "page" },
    h("header", {}, h("h1", {}, t.orders)),
    h("div", { class: "card" }, orderList(signal, null)),
  );
}

function showFrame() {
  const { lostAt } = connection;
  const other = otherLanguage();
  /** @type {(href: string, label: string, isCurrent: boolean) => HTMLElement} */
  const tab = (href, label, isCurrent) =>
    h("a", { href, "aria-current": isCurrent && "page" }, label);
  const onclick = () => {
    switchLanguage();
    show();
  };
  update(
    navigation,
    h("span", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "" }), "firstcome"),
    h(
      "div",
      { class: "tabs" },
      tab("#/", t.events, !isOnOrders()),
      tab("#/orders", t.orders, isOnOrders()),
      tab("docs", "API", false),
    ),
    h("span", { class: "live", hidden: needsKey }, lostAt === null ? t.live : t.offline),
    button({ class: "plain", lang: other.code, onclick }, other.language),
    hasKey() && button({ class: "plain", onclick: () => setNeedsKey(true) }, t.signOut),
  );
  document.body.classList.toggle("offline", lostAt !== null);
  update(banner, lostAt !== null && h("p", {}, icon("warning"), t.lostAt(time(lostAt, CLOCK))));
}

function show() {
  page.abort();
  page = new AbortController();
  closeDialogs();
  document.documentElement.lang = t.code;
  document.title = "firstcome";
  showFrame();
  main.replaceChildren(pageAtAddress(page.signal));
}

/** A keyboard or a screen reader goes on from the top of the new page. */
function showAndFocus() {
  show();
  scrollTo(0, 0);
  const input = needsKey || isOnOrders() ? main.querySelector("input") : null;
  (input ?? main).focus({ preventScroll: true });
}

/** @param {boolean} needed */
function setNeedsKey(needed) {
  if (needed === needsKey) return;
  if (needed) useKey(null);
  needsKey = needed;
  showAndFocus();
}

session.addEventListener("unauthorized", () => setNeedsKey(true));
connection.addEventListener("change", showFrame);
addEventListener("hashchange", showAndFocus);
document.body.append(h("header", {}, navigation, banner), main, toasts);
show();
