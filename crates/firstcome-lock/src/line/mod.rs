//! The waiters of one process: a line for each name that is wanted, in arrival order.
//!
//! Callers only stand in line. One [`Contender`] task for each line talks to Redis, so cancelling a
//! caller never interrupts a request.

mod contender;
mod turn;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use self::contender::Contender;
pub use self::turn::Successor;
use crate::name::Name;
use crate::scripts::Client;
use crate::table::{self, locked};
use crate::wakeups::Bell;
use crate::{Error, Guard, Options};

type Answer = Result<Guard, Error>;

pub struct Lines {
    pub client: Arc<Client>,
    lines: Mutex<HashMap<String, Line>>,
    tickets: AtomicU64,
}

#[derive(Default)]
struct Line {
    /// By ticket, so that any waiter can leave quickly.
    waiters: BTreeMap<u64, Waiter>,
    bell: Arc<Bell>,
}

struct Waiter {
    options: Options,
    deadline: Instant,
    answer: oneshot::Sender<Answer>,
}

/// The first waiter of a line, as it was a moment ago.
struct Head {
    ticket: u64,
    options: Options,
    deadline: Instant,
    has_followers: bool,
}

/// Takes a caller out of line when it stops waiting.
struct Place<'a> {
    lines: &'a Lines,
    name: &'a str,
    ticket: u64,
}

impl Lines {
    pub fn new(client: Client) -> Self {
        Self {
            client: client.into(),
            lines: Mutex::default(),
            tickets: AtomicU64::new(1),
        }
    }

    pub async fn wait(
        self: &Arc<Self>,
        name: &str,
        options: &Options,
        deadline: Instant,
    ) -> Answer {
        let (answer, mut answered) = oneshot::channel();
        let place = self.join(
            name,
            Waiter {
                options: options.clone(),
                deadline,
                answer,
            },
        )?;
        let answer = match timeout_at(deadline, &mut answered).await {
            Ok(answer) => answer,
            Err(_) if place.is_behind_another() => return Err(Error::busy(name)),
            // The contender gives the first in line a last try, so "busy" is never a guess.
            Err(_) => answered.await,
        };
        answer.unwrap_or_else(|_| Err(Error::runtime_stopped()))
    }

    fn join<'a>(self: &'a Arc<Self>, name: &'a str, waiter: Waiter) -> Result<Place<'a>, Error> {
        let mut lines = locked(&self.lines);
        let ticket = self.tickets.fetch_add(1, Ordering::Relaxed);
        if let Some(line) = lines.get_mut(name) {
            if line.waiters.is_empty() {
                line.bell.changed.notify_one();
            }
            line.waiters.insert(ticket, waiter);
        } else {
            let keys = Name::new(name);
            keys.check(self.client.link.is_cluster())?;
            let line = lines.entry(name.into()).or_default();
            line.waiters.insert(ticket, waiter);
            let contender = Contender::new(self.clone(), keys, line.bell.clone());
            // A runtime that is stopping drops the contender at once, which takes this mutex.
            drop(lines);
            tokio::spawn(contender.run());
        }
        Ok(Place {
            lines: self,
            name,
            ticket,
        })
    }

    fn head(&self, name: &str) -> Option<Head> {
        let lines = locked(&self.lines);
        let waiters = &lines.get(name)?.waiters;
        let (
            &ticket,
            Waiter {
                options, deadline, ..
            },
        ) = waiters.first_key_value()?;
        Some(Head {
            ticket,
            options: options.clone(),
            deadline: *deadline,
            has_followers: waiters.len() > 1,
        })
    }

    /// A guard for a waiter that has gone is dropped here, which releases it.
    fn answer(&self, name: &str, ticket: u64, answer: Answer) {
        let waiter = locked(&self.lines)
            .get_mut(name)
            .and_then(|line| line.waiters.remove(&ticket));
        if let Some(waiter) = waiter {
            let _ = waiter.answer.send(answer);
        }
    }

    fn fail_all(&self, name: &str, error: &Error) {
        let waiters = locked(&self.lines)
            .get_mut(name)
            .map(|line| std::mem::take(&mut line.waiters));
        for waiter in waiters.unwrap_or_default().into_values() {
            let _ = waiter.answer.send(Err(error.clone()));
        }
    }

    fn close_if_empty(&self, name: &str) -> bool {
        let mut lines = locked(&self.lines);
        let empty = lines.get(name).is_none_or(|line| line.waiters.is_empty());
        if empty {
            table::remove(&mut lines, name);
        }
        empty
    }

    fn close(&self, name: &str) {
        table::remove(&mut locked(&self.lines), name);
    }
}

impl Place<'_> {
    fn is_behind_another(&self) -> bool {
        let head = self.lines.head(self.name);
        head.is_some_and(|head| head.ticket < self.ticket)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if let Some(line) = locked(&self.lines.lines).get_mut(self.name)
            && line.waiters.remove(&self.ticket).is_some()
        {
            line.bell.changed.notify_one();
        }
    }
}
