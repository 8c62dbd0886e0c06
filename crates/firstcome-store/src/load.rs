//! Reading what a batch needs, in a number of statements that doesn't grow with the batch.

use std::collections::HashMap;

use firstcome_core::{EventId, Item, Key, Loaded, Needs, Order, OrderId, Sku};

use crate::connection::{Reader, Results};
use crate::pool::Loan;
use crate::rows::{self, ADJUSTMENTS, EVENTS, ITEMS, ORDERS};
use crate::script::Value::{self, Columns, Sql};
use crate::script::{Script, Slot, values};
use crate::{Error, Store, limits};

/// Where a script's results will hold each part of [`Loaded`]. `None`: the batch needs none.
pub struct Load {
    event: Slot,
    items: Option<Slot>,
    orders_by_key: Option<Slot>,
    orders_by_id: Option<Slot>,
    customer_units: Option<Slot>,
    adjustments: Option<Slot>,
}

impl Store {
    pub(crate) fn select_event(&self, script: &mut Script, id: &EventId) -> Slot {
        script.push(
            "SELECT ?1, ?2 FROM firstcome_events WHERE id = ?3",
            &values![Columns(&EVENTS), Sql(self.sql().clock), id],
        )
    }

    pub(crate) fn select_by_key(&self, script: &mut Script, id: &EventId, keys: &[Key]) -> Slot {
        let values = values![Columns(&ORDERS), id, Value::array(keys)];
        script.push(self.sql().orders_by_key, &values)
    }

    pub(crate) fn select_needs(&self, script: &mut Script, id: &EventId, needs: &Needs) -> Load {
        Load {
            event: self.select_event(script, id),
            items: match needs.all_items {
                true => Some(select_all_items(script, id)),
                false => any(&needs.skus).map(|skus| select_items(script, id, skus)),
            },
            orders_by_key: any(&needs.order_keys).map(|keys| self.select_by_key(script, id, keys)),
            orders_by_id: any(&needs.order_ids).map(|ids| select_by_id(script, ids)),
            customer_units: any(&needs.customers).map(|customers| {
                let (orders, customers) =
                    (Sql(self.sql().orders_by_customer), Value::array(customers));
                let values = values![orders, rows::shelf(id), customers, id, needs.sets_limit];
                script.push(self.sql().units_by_customer, &values)
            }),
            adjustments: any(&needs.adjustment_keys).map(|keys| {
                script.push(
                    "SELECT ?1 FROM firstcome_adjustments \
                     WHERE event_id = ?2 AND idempotency_key IN (?3)",
                    &values![Columns(&ADJUSTMENTS), id, Value::list(keys)],
                )
            }),
        }
    }

    /// Adds due holds to `loaded`, and says whether they are all that could change an outcome.
    pub(crate) async fn load_due_holds(
        &self,
        loan: &mut Loan,
        loaded: &mut Loaded,
        needs: &Needs,
    ) -> Result<bool, Error> {
        let has_backlog = self.load_oldest_holds(loan, loaded).await?;
        let enough = !has_backlog || self.search_backlog(loan, loaded, needs).await?;
        if let Some(skus) = any(&loaded.missing_skus()) {
            let mut script = self.script();
            let items = select_items(&mut script, &loaded.event.id, skus);
            let items = loan.run(&script).await?.all(items, rows::item)?;
            loaded.items.extend(by_sku(items));
        }
        Ok(enough)
    }

    /// Returns whether more are due.
    async fn load_oldest_holds(&self, loan: &mut Loan, loaded: &mut Loaded) -> Result<bool, Error> {
        let mut script = self.script();
        let due = self.select_due(&mut script, loaded, None);
        let (id, now) = (&loaded.event.id, loaded.event.now(loaded.clock));
        let next = script.push(
            "SELECT expires_at FROM ?1 WHERE event_id = ?2 AND status = 'HELD' AND expires_at > ?3 \
             ORDER BY expires_at LIMIT 1",
            &values![Sql(self.sql().orders_by_expiry), id, now],
        );
        let results = loan.run(&script).await?;
        let mut due = results.all(due, rows::order)?;
        let mut lines = 0;
        let is_cut_short = due.len() == limits::DUE_HOLDS;
        due.retain(|hold| {
            lines += hold.lines.len();
            lines <= limits::DUE_LINES
        });
        let has_backlog = is_cut_short || lines > limits::DUE_LINES;
        loaded.next_expiry = match due.last() {
            Some(last) if has_backlog => last.expires_at,
            _ => results.first(next, |row| row.time())?,
        };
        add_orders(loaded, due);
        Ok(has_backlog)
    }

    /// Loads the due holds that count against the batch's customers or hold units that it wants.
    async fn search_backlog(
        &self,
        loan: &mut Loan,
        loaded: &mut Loaded,
        needs: &Needs,
    ) -> Result<bool, Error> {
        let mut script = self.script();
        let event = &loaded.event;
        let has_limit = needs.sets_limit || event.settings.limit_per_customer.is_some();
        let of_customers = any(&needs.customers)
            .filter(|_| has_limit)
            .map(|customers| {
                let values = values![
                    Sql(self.sql().orders_by_customer),
                    rows::shelf(&event.id),
                    Value::array(customers),
                    &event.id,
                    event.now(loaded.clock),
                    Columns(&ORDERS),
                    limits::DUE_HOLDS,
                ];
                script.push(self.sql().due_by_customer, &values)
            });
        let short_skus = loaded.short_items(needs).into_iter().flatten();
        let of_items: Vec<(Sku, Slot)> = (short_skus.take(limits::SHORT_ITEMS))
            .map(|sku| {
                (
                    sku.clone(),
                    self.select_due(&mut script, loaded, Some(&sku)),
                )
            })
            .collect();

        let results = loan.run(&script).await?;
        for slot in of_items.iter().map(|(_, slot)| *slot).chain(of_customers) {
            add_orders(loaded, results.all(slot, rows::order)?);
        }
        let found_all = |slot: Slot| results.rows(slot).len() < limits::DUE_HOLDS;
        let is_exhausted = |short: &Option<Sku>| {
            (of_items.iter()).any(|(sku, slot)| short.as_ref() == Some(sku) && found_all(*slot))
        };
        Ok(
            of_customers.is_none_or(found_all)
                && loaded.short_items(needs).iter().all(is_exhausted),
        )
    }

    /// The oldest due holds, or the oldest with a line for `sku`.
    fn select_due(&self, script: &mut Script, loaded: &Loaded, sku: Option<&Sku>) -> Slot {
        script.push(
            // The lower bound skips the index entries of holds that are gone but not yet purged.
            "SELECT ?1 FROM ?2 WHERE event_id = ?3 AND status = 'HELD' \
             AND expires_at BETWEEN ?4 AND ?5 AND (?6 = '' OR ?7(order_lines, ?6) > 0) \
             ORDER BY expires_at LIMIT ?8",
            &values![
                Columns(&ORDERS),
                Sql(self.sql().orders_by_expiry),
                &loaded.event.id,
                loaded.event.next_expiry,
                loaded.event.now(loaded.clock),
                sku.map(rows::line_of).unwrap_or_default(),
                Sql(self.sql().find),
                limits::DUE_HOLDS,
            ],
        )
    }
}

impl Load {
    /// `None`: there is no such event.
    pub fn read(&self, results: &Results) -> Result<Option<Loaded>, Error> {
        let Some((event, clock)) = results.first(self.event, rows::event)? else {
            return Ok(None);
        };
        let units = all(results, self.customer_units, |row| {
            Ok((row.text()?, row.int()?))
        })?;
        let mut loaded = Loaded {
            next_expiry: event.next_expiry,
            event,
            clock,
            items: by_sku(all(results, self.items, rows::item)?).collect(),
            orders: HashMap::new(),
            customer_units: HashMap::from_iter(units),
            adjustments: HashMap::from_iter(all(results, self.adjustments, rows::adjustment)?),
        };
        add_orders(&mut loaded, all(results, self.orders_by_key, rows::order)?);
        add_orders(&mut loaded, all(results, self.orders_by_id, rows::order)?);
        Ok(Some(loaded))
    }
}

pub fn select_by_id(script: &mut Script, ids: &[OrderId]) -> Slot {
    script.push(
        "SELECT ?1 FROM firstcome_orders WHERE id IN (?2)",
        &values![Columns(&ORDERS), Value::list(ids.iter().copied())],
    )
}

pub fn select_all_items(script: &mut Script, id: &EventId) -> Slot {
    script.push(
        "SELECT ?1 FROM firstcome_items WHERE event_id = ?2",
        &values![Columns(&ITEMS), id],
    )
}

fn select_items(script: &mut Script, id: &EventId, skus: &[Sku]) -> Slot {
    script.push(
        "SELECT ?1 FROM firstcome_items WHERE event_id = ?2 AND sku IN (?3)",
        &values![Columns(&ITEMS), id, Value::list(skus)],
    )
}

fn any<T>(list: &[T]) -> Option<&[T]> {
    (!list.is_empty()).then_some(list)
}

fn all<T>(results: &Results, slot: Option<Slot>, read: impl Reader<T>) -> Result<Vec<T>, Error> {
    slot.map_or(Ok(Vec::new()), |slot| results.all(slot, read))
}

fn by_sku(items: Vec<Item>) -> impl Iterator<Item = (Sku, Item)> {
    items.into_iter().map(|item| (item.sku.clone(), item))
}

fn add_orders(loaded: &mut Loaded, orders: Vec<Order>) {
    (loaded.orders).extend(orders.into_iter().map(|order| (order.id, order)));
}
