//! Feeds one snapshot of an event to the audit, a page at a time.

use firstcome_core::limits::AUDIT_PROBLEMS;
use firstcome_core::{Audit, Event, EventId, Report};

use crate::connection::Reader;
use crate::limits::{LONG_SCRIPT_TIMEOUT, ROWS_PER_PAGE};
use crate::load::select_all_items;
use crate::pool::Loan;
use crate::queries::{select_entries, select_orders};
use crate::script::{Script, Slot, values};
use crate::{Error, Store, rows};

impl Store {
    /// `None`: there is no such event. Audits take turns on one connection.
    pub async fn audit(&self, id: &EventId) -> Result<Option<Report>, Error> {
        let mut loan = self.0.audits.lend_within(LONG_SCRIPT_TIMEOUT).await?;
        let mut script = self.snapshot();
        let event = self.select_event(&mut script, id);
        let items = select_all_items(&mut script, id);
        let results = loan.run(&script).await?;

        let mut report = None;
        if let Some((event, _)) = results.first(event, rows::event)? {
            let mut audit = Audit::new(event.clone(), results.all(items, rows::item)?);
            let orders = Walk {
                name: "the order at position",
                select: |script: &mut Script, after| {
                    select_orders(script, id, after, None, ROWS_PER_PAGE)
                },
                read: rows::order,
                check: Audit::order,
            };
            self.walk(&mut loan, &mut audit, orders).await?;
            let entries = Walk {
                name: "ledger entry",
                select: |script: &mut Script, after| {
                    select_entries(script, id, after, ROWS_PER_PAGE)
                },
                read: rows::entry,
                check: Audit::entry,
            };
            self.walk(&mut loan, &mut audit, entries).await?;
            self.check_groups(&mut loan, &mut audit, &event).await?;
            report = Some(audit.finish());
        }
        let mut script = self.script();
        script.end_snapshot();
        loan.run(&script).await?;
        Ok(report)
    }

    async fn walk<T>(
        &self,
        loan: &mut Loan,
        audit: &mut Audit,
        walk: Walk<T, impl Fn(&mut Script, i64) -> Slot, impl Reader<T>>,
    ) -> Result<(), Error> {
        let mut after = i64::MIN + 1;
        loop {
            let mut script = self.script();
            let page = (walk.select)(&mut script, after);
            let results = loan.run(&script).await?;
            let numbers = results.all(page, |row| row.int())?;
            for (number, mut row) in numbers.iter().zip(results.rows(page)) {
                match (walk.read)(&mut row) {
                    Ok(read) => (walk.check)(audit, &read),
                    Err(cause) => audit.unreadable(&format!("{} {number}", walk.name), &cause),
                }
            }
            match numbers.last() {
                Some(last) if numbers.len() == ROWS_PER_PAGE => after = *last,
                _ => return Ok(()),
            }
        }
    }

    /// The sums per order and per customer, which the database can spill to disk and we can't.
    async fn check_groups(
        &self,
        loan: &mut Loan,
        audit: &mut Audit,
        event: &Event,
    ) -> Result<(), Error> {
        let values = values![&event.id, AUDIT_PROBLEMS, event.loosest_limit];
        let mut script = self.script();
        script.timeout = LONG_SCRIPT_TIMEOUT;
        let orders = script.push(
            "SELECT id FROM ( \
                 SELECT id, CASE status WHEN 'HELD' THEN quantity ELSE 0 END AS held, \
                     CASE status WHEN 'CONFIRMED' THEN quantity ELSE 0 END AS confirmed \
                 FROM firstcome_orders WHERE event_id = ?1 AND quantity > 0 \
                 UNION ALL \
                 SELECT order_id, -held, -confirmed \
                 FROM firstcome_ledger WHERE event_id = ?1 AND order_id IS NOT NULL \
             ) AS moves GROUP BY id HAVING SUM(held) <> 0 OR SUM(confirmed) <> 0 LIMIT ?2",
            &values,
        );
        let customers = (event.loosest_limit < i64::MAX).then(|| {
            script.push(
                "SELECT MIN(position), SUM(quantity) FROM firstcome_orders \
                 WHERE event_id = ?1 AND quantity > 0 AND status IN ('HELD', 'CONFIRMED') \
                 GROUP BY customer HAVING SUM(quantity) > ?3 LIMIT ?2",
                &values,
            )
        });
        let results = loan.run(&script).await?;
        for id in results.all(orders, |row| row.id())? {
            audit.order_unlike_its_entries(id);
        }
        for mut row in customers.into_iter().flat_map(|slot| results.rows(slot)) {
            audit.customer_past_limit(row.int()?, row.int()?);
        }
        Ok(())
    }
}

/// A table whose first column numbers the event's rows.
struct Walk<T, Select, Read> {
    name: &'static str,
    select: Select,
    read: Read,
    check: fn(&mut Audit, &T),
}
