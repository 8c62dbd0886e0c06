//! Reads. Each holds a connection for a script or two, never while a client is being answered.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use firstcome_core::{
    Customer, Entry, Event, EventId, EventView, Invalid, Item, Key, Order, OrderId, OrderStatus,
    Point, Time,
};

use crate::connection::{Reader, Results};
use crate::load::{select_all_items, select_by_id};
use crate::rows::{self, EVENTS, ITEMS, LEDGER, ORDERS};
use crate::script::Value::{self, Columns, Sql};
use crate::script::{Script, Slot, values};
use crate::{Error, Store, limits};

pub struct Page<T> {
    pub rows: Vec<T>,
    pub has_more: bool,
}

impl<T> Page<T> {
    /// From a query that asked for one row more than `limit`.
    fn of(mut rows: Vec<T>, limit: usize) -> Self {
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        Self { rows, has_more }
    }
}

#[derive(Default)]
pub struct OrderFilter {
    pub customer: Option<Customer>,
    pub status: Option<OrderStatus>,
    pub key: Option<Key>,
}

/// A place in the list of events, which stays good when its event is deleted.
pub struct EventCursor(pub Time, pub EventId);

impl fmt::Display for EventCursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0.micros(), self.1)
    }
}

impl FromStr for EventCursor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let cursor = text.split_once('.').and_then(|(micros, id)| {
            Some(Self(
                Time::from_micros(micros.parse().ok()?),
                id.parse().ok()?,
            ))
        });
        cursor.ok_or_else(|| Invalid::new("should be the `next` of an earlier page"))
    }
}

/// The orders that an event had when the export began, each as it is when its page is read.
pub struct Export {
    store: Store,
    event: Event,
    position: i64,
}

impl Export {
    /// An empty page is the end.
    pub async fn next_page(&mut self) -> Result<Vec<Order>, Error> {
        let wanted = limits::ROWS_PER_PAGE.min((self.event.last_position - self.position) as usize);
        let (store, id) = (&self.store, &self.event.id);
        let select = |script: &mut Script| select_orders(script, id, self.position, None, wanted);
        match store.read_in_event(id, select, rows::order).await? {
            Some((event, page))
                if event.created_at == self.event.created_at && page.len() == wanted =>
            {
                self.position += wanted as i64;
                Ok(page)
            }
            _ => Err(Error::Unavailable(
                "orders went missing during their export".into(),
            )),
        }
    }
}

impl Store {
    /// Not by the pool of reads, which can be full while the database is well.
    pub async fn ping(&self) -> Result<(), Error> {
        let mut script = self.script();
        self.select_clock(&mut script);
        self.0.lookups.lend().await.run(&script).await.map(drop)
    }

    pub async fn event(&self, id: &EventId) -> Result<Option<EventView>, Error> {
        match self.event_row(id).await? {
            Some((event, clock)) if event.item_count == 0 => {
                Ok(Some(event.view(Vec::new(), clock)))
            }
            Some(_) => {
                let mut script = self.snapshot();
                let event = self.select_event(&mut script, id);
                let items = select_all_items(&mut script, id);
                script.end_snapshot();
                let results = self.read(&script).await?;
                let items = results.all(items, rows::item)?;
                let event = results.first(event, rows::event)?;
                Ok(event.map(|(event, clock)| event.view(items, clock)))
            }
            None => Ok(None),
        }
    }

    /// Newest first.
    pub async fn events(
        &self,
        after: Option<EventCursor>,
        limit: usize,
    ) -> Result<Page<EventView>, Error> {
        let (created_at, id) = match &after {
            Some(EventCursor(at, id)) => (at.micros(), id.as_str()),
            None => (i64::MAX, ""),
        };
        let mut loan = self.0.reads.lend_within(limits::READ_WAIT).await?;
        let mut script = self.snapshot();
        let events = script.push(
            "SELECT ?1, ?2 FROM firstcome_events \
             WHERE created_at <= ?3 AND (created_at < ?3 OR id < ?4) \
             ORDER BY created_at DESC, id DESC LIMIT ?5",
            &values![
                Columns(&EVENTS),
                Sql(self.sql().clock),
                created_at,
                id,
                limit + 1
            ],
        );
        let events = loan.run(&script).await?.all(events, rows::event)?;
        let mut item_count = 0;
        let fitting = events.iter().take(limit).take_while(|(event, _)| {
            item_count += event.item_count;
            item_count <= limits::ITEMS_PER_PAGE
        });
        let fitting = fitting.count();
        let Page { rows, has_more } = Page::of(events, fitting);

        let mut script = self.script();
        let with_items = rows.iter().filter(|(event, _)| event.item_count > 0);
        let ids = with_items.map(|(event, _)| event.id.as_str()).chain([""]);
        let items = script.push(
            "SELECT ?1 FROM firstcome_items WHERE event_id IN (?2)",
            &values![Columns(&ITEMS), Value::list(ids)],
        );
        script.end_snapshot();
        let mut items_of: HashMap<EventId, Vec<Item>> = HashMap::new();
        for (event, item) in loan.run(&script).await?.all(items, rows::item_of_event)? {
            items_of.entry(event).or_default().push(item);
        }
        let view = |(event, clock): (Event, Time)| {
            event.view(items_of.remove(&event.id).unwrap_or_default(), clock)
        };
        let rows = rows.into_iter().map(view).collect();
        Ok(Page { rows, has_more })
    }

    /// By position. `None`: there is no such event.
    pub async fn orders(
        &self,
        id: &EventId,
        filter: &OrderFilter,
        after: i64,
        limit: usize,
    ) -> Result<Option<Page<Order>>, Error> {
        let select = |script: &mut Script| match (&filter.key, &filter.customer) {
            (Some(key), _) => self.select_by_key(script, id, std::slice::from_ref(key)),
            (None, Some(customer)) => script.push(
                "SELECT ?1 FROM ?2 WHERE shelf = ?8 AND customer = ?3 AND event_id = ?4 \
                 AND position > ?5 AND (?6 = '' OR status = ?6) ORDER BY position LIMIT ?7",
                &values![
                    Columns(&ORDERS),
                    Sql(self.sql().orders_by_customer),
                    customer,
                    id,
                    after,
                    filter.status.map_or("", OrderStatus::as_str),
                    limit + 1,
                    rows::shelf(id),
                ],
            ),
            (None, None) => select_orders(script, id, after, filter.status, limit + 1),
        };
        let found = self.read_in_event(id, select, rows::order).await?;
        Ok(found.map(|(_, mut orders)| {
            // The order with a key was selected by that alone.
            orders.retain(|order| {
                order.position > after
                    && filter.status.is_none_or(|status| status == order.status)
                    && filter
                        .customer
                        .as_ref()
                        .is_none_or(|it| *it == order.customer)
            });
            Page::of(orders, limit)
        }))
    }

    /// Over all events, newest first.
    pub async fn orders_of(
        &self,
        customer: &Customer,
        after: Option<OrderId>,
        limit: usize,
    ) -> Result<Page<Order>, Error> {
        let mut script = self.snapshot();
        let orders = script.push(
            // Ids sort by time too. Naming the time keeps planners from walking the index of ids.
            "SELECT ?1 FROM ?2 WHERE shelf IN (?6) AND customer = ?3 AND id < ?4 \
             ORDER BY created_at DESC, id DESC LIMIT ?5",
            &values![
                Columns(&ORDERS),
                Sql(self.sql().orders_by_customer),
                customer,
                after.unwrap_or(OrderId(uuid::Uuid::max())),
                limit + 1,
                Value::list(0..i64::from(limits::SHELVES)),
            ],
        );
        script.end_snapshot();
        let orders = self.read(&script).await?.all(orders, rows::order)?;
        Ok(Page::of(orders, limit))
    }

    pub async fn order(&self, id: OrderId) -> Result<Option<Order>, Error> {
        let (script, order) = self.orders_by_id(&[id]);
        self.read(&script).await?.first(order, rows::order)
    }

    /// For confirms and cancels, which come in rushes too and so stay off the pool of reads.
    pub async fn find_orders(&self, ids: &[OrderId]) -> Result<Vec<Order>, Error> {
        let (script, orders) = self.orders_by_id(ids);
        let results = self.0.lookups.lend().await.run(&script).await?;
        results.all(orders, rows::order)
    }

    /// By `seq`. `None`: there is no such event.
    pub async fn ledger(
        &self,
        id: &EventId,
        after: i64,
        limit: usize,
    ) -> Result<Option<Page<Entry>>, Error> {
        let select = |script: &mut Script| select_entries(script, id, after, limit + 1);
        let found = self.read_in_event(id, select, rows::entry).await?;
        Ok(found.map(|(_, entries)| Page::of(entries, limit)))
    }

    /// The counters after evenly spaced ledger entries, the first and the last among them.
    pub async fn history(&self, id: &EventId) -> Result<Option<Vec<Point>>, Error> {
        let Some((event, _)) = self.event_row(id).await? else {
            return Ok(None);
        };
        let steps = event.last_seq.min(limits::HISTORY_POINTS) - 1;
        let seqs = (0..=steps).map(|step| 1 + (event.last_seq - 1) * step / steps.max(1));
        let select = |script: &mut Script| {
            let columns = Sql("seq, decided_at, total_remaining, total_held, total_confirmed");
            script.push(
                self.sql().entries_by_seq,
                &values![columns, id, Value::array(seqs)],
            )
        };
        let found = self.read_in_event(id, select, |row| {
            Ok(Point {
                seq: row.int()?,
                at: row.time()?,
                counters: rows::moves(row)?,
            })
        });
        Ok(found.await?.map(|(_, mut points)| {
            points.sort_unstable_by_key(|point| point.seq);
            points
        }))
    }

    pub async fn export(&self, id: &EventId) -> Result<Option<Export>, Error> {
        Ok(self.event_row(id).await?.map(|(event, _)| Export {
            store: self.clone(),
            event,
            position: 0,
        }))
    }

    /// Events that may have due holds. While there are none, this reads one index entry.
    pub async fn due_events(&self) -> Result<Vec<EventId>, Error> {
        let mut loan = self.0.lookups.lend().await;
        let mut script = self.script();
        let soonest = script.push(
            "SELECT MIN(next_expiry), ?1 FROM firstcome_events WHERE next_expiry IS NOT NULL",
            &[Sql(self.sql().clock)],
        );
        let results = loan.run(&script).await?;
        let (soonest, now) =
            results.all(soonest, |row| Ok((row.optional_time()?, row.clock()?)))?[0];
        if soonest.is_none_or(|at| at > now) {
            return Ok(Vec::new());
        }
        let mut script = self.script();
        let due = script.push(
            "SELECT id FROM firstcome_events WHERE next_expiry <= ?1 ORDER BY next_expiry LIMIT ?2",
            &values![now, limits::DUE_EVENTS],
        );
        loan.run(&script).await?.all(due, |row| row.text())
    }

    pub(crate) fn select_clock(&self, script: &mut Script) -> Slot {
        script.push("SELECT ?1", &[Sql(self.sql().clock)])
    }

    fn orders_by_id(&self, ids: &[OrderId]) -> (Script<'_>, Slot) {
        let mut script = self.snapshot();
        let orders = select_by_id(&mut script, ids);
        script.end_snapshot();
        (script, orders)
    }

    async fn event_row(&self, id: &EventId) -> Result<Option<(Event, Time)>, Error> {
        let mut script = self.script();
        let event = self.select_event(&mut script, id);
        self.read(&script).await?.first(event, rows::event)
    }

    /// The event and some rows of its, from one snapshot.
    async fn read_in_event<T>(
        &self,
        id: &EventId,
        select: impl FnOnce(&mut Script) -> Slot,
        read: impl Reader<T>,
    ) -> Result<Option<(Event, Vec<T>)>, Error> {
        let mut script = self.snapshot();
        let event = self.select_event(&mut script, id);
        let selected = select(&mut script);
        script.end_snapshot();
        let results = self.read(&script).await?;
        let selected = results.all(selected, read)?;
        Ok((results.first(event, rows::event)?).map(|(event, _)| (event, selected)))
    }

    async fn read(&self, script: &Script<'_>) -> Result<Results, Error> {
        let mut loan = self.0.reads.lend_within(limits::READ_WAIT).await?;
        loan.run(script).await
    }
}

pub fn select_orders(
    script: &mut Script,
    id: &EventId,
    after: i64,
    status: Option<OrderStatus>,
    limit: usize,
) -> Slot {
    let status = status.map_or("", OrderStatus::as_str);
    script.push(
        // `quantity > 0` always holds. It admits PostgreSQL's index of positions.
        "SELECT ?1 FROM firstcome_orders WHERE event_id = ?2 AND position > ?3 AND quantity > 0 \
         AND (?4 = '' OR status = ?4) ORDER BY position LIMIT ?5",
        &values![Columns(&ORDERS), id, after, status, limit],
    )
}

pub fn select_entries(script: &mut Script, id: &EventId, after: i64, limit: usize) -> Slot {
    script.push(
        "SELECT ?1 FROM firstcome_ledger WHERE event_id = ?2 AND seq > ?3 ORDER BY seq LIMIT ?4",
        &values![Columns(&LEDGER), id, after, limit],
    )
}
