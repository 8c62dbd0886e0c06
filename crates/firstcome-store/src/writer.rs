//! The write path: a look without a lock, or lock, load, write and commit.

use firstcome_core::{Changes, Event, EventId, EventView, Loaded, Needs, NewEvent, Write};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep};

use crate::buyers::{Buyer, Buyers, select_news};
use crate::load::select_all_items;
use crate::pool::Loan;
use crate::rows::{self, ADJUSTMENTS, EVENTS, ITEMS, LEDGER, ORDERS};
use crate::script::{Rows, Script, values};
use crate::{Error, Store, limits};

/// One of the connections that are kept for batches.
pub struct Writer {
    store: Store,
    loan: Loan,
    /// From the load on, if the batch is a crowd.
    buyers: Option<OwnedMutexGuard<Buyers>>,
}

/// What keeps a load's statements to one state of the event.
#[derive(Clone, Copy, PartialEq)]
enum Under {
    Snapshot,
    NewLock,
    HeldLock,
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
            buyers: None,
        }
    }

    pub async fn create(&self, new: &NewEvent) -> Result<Creation, Error> {
        let deadline = Instant::now() + limits::READ_WAIT;
        loop {
            match self.try_to_create(new).await {
                // Another request is making it, and it will be found once that has committed.
                Err(Error::Duplicate | Error::Locked) if Instant::now() < deadline => {
                    sleep(limits::RETRY_PAUSE).await;
                }
                result => return result,
            }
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
        self.load(id, needs, Under::Snapshot).await
    }

    /// Begins, locks the event's row, and only then reads the clock and loads.
    pub async fn lock(mut self, id: &EventId, needs: &Needs) -> Result<Locked, Error> {
        let mut loaded = self.load(id, needs, Under::NewLock).await?;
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

    /// For a crowd it looks up only the likely buyers, and loads again if the news name more.
    async fn load(
        &mut self,
        id: &EventId,
        needs: &Needs,
        under: Under,
    ) -> Result<Option<Loaded>, Error> {
        self.buyers = self.store.0.crowds.buyers(id, needs);
        let filter = self.buyers.as_ref().filter(|buyers| buyers.keeps_up());
        let narrowed = filter.and_then(|buyers| buyers.narrow(needs));
        let news_from = filter.map(|buyers| buyers.position());

        let asked = narrowed.as_ref().unwrap_or(needs);
        let (loaded, news) = self.select(id, asked, news_from, under).await?;
        let (Some(buyers), Some(Loaded { event, .. })) = (&mut self.buyers, &loaded) else {
            return Ok(loaded);
        };
        buyers.catch_up(event, needs, news);
        let wanted = narrowed.as_ref().and_then(|_| buyers.narrow(needs));
        if wanted == narrowed {
            return Ok(loaded);
        }
        let again = match under {
            // A new snapshot may hold yet more buyers.
            Under::Snapshot => self.select(id, needs, None, Under::Snapshot),
            _ => self.select(id, wanted.as_ref().unwrap_or(needs), None, Under::HeldLock),
        };
        Ok(Box::pin(again).await?.0)
    }

    /// One round trip.
    async fn select(
        &mut self,
        id: &EventId,
        needs: &Needs,
        news_from: Option<i64>,
        under: Under,
    ) -> Result<(Option<Loaded>, Option<Vec<Buyer>>), Error> {
        let (store, sql) = (&self.store, self.store.sql());
        loop {
            let (mut script, mut lock) = (store.script(), None);
            match under {
                Under::Snapshot => script = store.snapshot(),
                Under::NewLock => {
                    script.begin(sql.begin_write);
                    lock = Some(script.push(sql.lock_event, &values![id]));
                }
                Under::HeldLock => {}
            }
            // A failure for want of a plan ends the transaction, so only a new one risks it.
            script.prepare_with(self.loan.namer().filter(|_| under != Under::HeldLock));
            let load = store.select_needs(&mut script, id, needs);
            let news = news_from.map(|position| select_news(&mut script, id, position));
            if under == Under::Snapshot {
                script.end_snapshot();
            }
            let results = match self.loan.run(&script).await {
                Err(Error::OtherSession) if !script.plans.is_empty() => continue,
                results => results?,
            };
            // An event created after the lock's statement was loaded, but isn't locked.
            let is_safe = lock.is_none_or(|lock| results.rows(lock).len() > 0);
            let news = news.map(|news| results.all(news, Buyer::read));
            return Ok((load.read(&results)?.filter(|_| is_safe), news.transpose()?));
        }
    }
}

impl Transaction {
    pub async fn commit(self, write: &Write) -> Result<(), Error> {
        let Writer {
            store,
            mut loan,
            buyers,
        } = self.0;
        let mut script = store.script();
        match write {
            Write::Save(changes) => {
                script.prepare_with(loan.namer());
                save(&mut script, changes, Rows::Stored);
            }
            Write::Delete(id) => delete(&mut script, id),
        }
        script.commit();
        loan.run(&script).await?;
        if let (Some(mut buyers), Write::Save(changes)) = (buyers, write) {
            buyers.record(changes);
        }
        Ok(())
    }

    pub async fn roll_back(self) -> Result<(), Error> {
        let Writer {
            store, mut loan, ..
        } = self.0;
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
    let shelf = rows::shelf(id);
    for (kind, orders) in [
        (Rows::New, &changes.placed),
        (Rows::Stored, &changes.updated),
    ] {
        let orders = orders.iter().map(|order| rows::order_row(order, shelf));
        script.write(&ORDERS, kind, orders);
    }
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
