//! The write path: a look without a lock, or lock, load, write and commit.

use firstcome_core::{Changes, Event, EventId, EventView, Loaded, Needs, NewEvent, Write};

use crate::load::select_all_items;
use crate::pool::Loan;
use crate::rows::{self, ADJUSTMENTS, EVENTS, ITEMS, LEDGER, ORDERS};
use crate::script::{Rows, Script, values};
use crate::{Error, Store, limits};

/// One of the connections that are kept for batches.
pub struct Writer {
    store: Store,
    loan: Loan,
}

/// An open transaction that holds the event's row lock. Dropping it hangs up on the database.
#[must_use]
pub struct Transaction(Writer);

/// What a batch found under the lock.
pub struct Locked {
    pub transaction: Transaction,
    /// `None`: there is no such event.
    pub loaded: Option<Loaded>,
    /// False while more holds are due than were loaded, and those could change an outcome.
    pub is_complete: bool,
}

pub enum Creation {
    Created(EventView),
    /// The id is taken, by an event made from content with this fingerprint.
    Found(EventView, String),
}

impl Store {
    /// Waits for a connection, behind the events that asked before.
    pub async fn writer(&self) -> Writer {
        Writer {
            store: self.clone(),
            loan: self.0.writes.lend().await,
        }
    }

    pub async fn create(&self, new: &NewEvent) -> Result<Creation, Error> {
        match self.try_to_create(new).await {
            // Another request made it first, and will now be found.
            Err(Error::Duplicate | Error::Locked) => self.try_to_create(new).await,
            result => result,
        }
    }

    async fn try_to_create(&self, new: &NewEvent) -> Result<Creation, Error> {
        let mut loan = self.0.writes.lend_within(limits::READ_WAIT).await?;
        let mut script = self.snapshot();
        let stored = self.select_event(&mut script, &new.id);
        let items = select_all_items(&mut script, &new.id);
        let clock = self.select_clock(&mut script);
        script.end_snapshot();
        let results = loan.run(&script).await?;
        if let Some((event, clock)) = results.first(stored, rows::event)? {
            let view = event.view(results.all(items, rows::item)?, clock);
            return Ok(Creation::Found(view, event.fingerprint));
        }

        let now = results.all(clock, |row| row.clock())?[0];
        let changes = Event::create(new, now);
        let mut script = self.script();
        script.begin(self.sql().begin_write);
        save(&mut script, &changes, Rows::New);
        script.commit();
        loan.run(&script).await?;
        Ok(Creation::Created(changes.event.view(changes.items, now)))
    }
}

impl Writer {
    /// Loads from one snapshot, without a lock and without due holds. `None`: no such event.
    pub async fn look(mut self, id: &EventId, needs: &Needs) -> Result<Option<Loaded>, Error> {
        self.load(id, needs, false).await
    }

    /// Begins, locks the event's row, and only then reads the clock and loads.
    pub async fn lock(mut self, id: &EventId, needs: &Needs) -> Result<Locked, Error> {
        let mut loaded = self.load(id, needs, true).await?;
        let is_complete = match &mut loaded {
            Some(loaded) if loaded.event.may_have_due_holds(loaded.clock) => {
                Box::pin(self.store.load_due_holds(&mut self.loan, loaded, needs)).await?
            }
            _ => true,
        };
        Ok(Locked {
            transaction: Transaction(self),
            loaded,
            is_complete,
        })
    }

    async fn load(
        &mut self,
        id: &EventId,
        needs: &Needs,
        locks: bool,
    ) -> Result<Option<Loaded>, Error> {
        let (store, sql) = (&self.store, self.store.sql());
        loop {
            let mut script = store.script();
            script.begin(if locks {
                sql.begin_write
            } else {
                sql.begin_snapshot
            });
            let lock = locks.then(|| script.push(sql.lock_event, &values![id]));
            script.prepare_with(self.loan.namer());
            let load = store.select_needs(&mut script, id, needs);
            if !locks {
                script.end_snapshot();
            }
            let results = match self.loan.run(&script).await {
                Err(Error::OtherSession) if !script.plans.is_empty() => continue,
                results => results?,
            };
            // An event created after the lock's statement was loaded, but isn't locked.
            let is_safe = lock.is_none_or(|lock| results.rows(lock).len() > 0);
            return Ok(load.read(&results)?.filter(|_| is_safe));
        }
    }
}

impl Transaction {
    pub async fn commit(self, write: &Write) -> Result<(), Error> {
        let Writer { store, mut loan } = self.0;
        let mut script = store.script();
        match write {
            Write::Save(changes) => {
                script.prepare_with(loan.namer());
                save(&mut script, changes, Rows::Stored);
            }
            Write::Delete(id) => delete(&mut script, id),
        }
        script.commit();
        loan.run(&script).await.map(drop)
    }

    pub async fn roll_back(self) -> Result<(), Error> {
        let Writer { store, mut loan } = self.0;
        let mut script = store.script();
        script.roll_back();
        loan.run(&script).await.map(drop)
    }
}

/// `kind` is that of the event and its items.
fn save(script: &mut Script, changes: &Changes, kind: Rows) {
    let id = &changes.event.id;
    let items = changes.items.iter().map(|item| rows::item_row(id, item));
    let adjustments = (changes.adjustments.iter()).map(|keyed| rows::adjustment_row(id, keyed));
    let entries = changes
        .ledger
        .iter()
        .map(|entry| rows::entry_row(id, entry));
    script.write(&EVENTS, kind, [rows::event_row(&changes.event)]);
    script.write(&ITEMS, kind, items);
    script.write(
        &ORDERS,
        Rows::New,
        changes.placed.iter().map(rows::order_row),
    );
    script.write(
        &ORDERS,
        Rows::Stored,
        changes.updated.iter().map(rows::order_row),
    );
    script.write(&ADJUSTMENTS, Rows::New, adjustments);
    script.write(&LEDGER, Rows::New, entries);
}

fn delete(script: &mut Script, id: &EventId) {
    script.timeout = limits::LONG_SCRIPT_TIMEOUT;
    for statement in [
        "DELETE FROM firstcome_orders WHERE event_id = ?1 AND quantity > 0",
        "DELETE FROM firstcome_ledger WHERE event_id = ?1",
        "DELETE FROM firstcome_adjustments WHERE event_id = ?1",
        "DELETE FROM firstcome_items WHERE event_id = ?1",
        "DELETE FROM firstcome_events WHERE id = ?1",
    ] {
        script.push(statement, &values![id]);
    }
}
