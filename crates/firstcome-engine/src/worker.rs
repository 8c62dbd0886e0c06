//! One event's worker: lock, begin, load, decide, write, commit, unlock, answers.
//!
//! It runs in a task of its own, so no request can cancel its transaction.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use firstcome_core::{Changes, Decision, EventId, Needs, Outcome, Write, decide};
use firstcome_lock::Guard;
use firstcome_store::{Error as StoreError, Locked, Writer};
use futures_util::FutureExt;
use tokio::time::{Instant, sleep, sleep_until};

use crate::gate::Gate;
use crate::queues::Request;
use crate::{Error, Node, limits};

/// Starts the worker of a queue that was just opened.
pub fn spawn(node: &Arc<Node>, event: EventId) {
    let worker = Worker {
        node: node.clone(),
        streak: node.queues.take_streak(&event),
        event,
        batch: Vec::new(),
        has_due_holds: false,
    };
    node.workers.spawn_on(worker.run(), &node.runtime);
}

struct Worker {
    node: Arc<Node>,
    event: EventId,
    /// Taken from the queue and not yet answered, oldest first.
    batch: Vec<Request>,
    /// How many batches in a row have changed an order and left stock.
    streak: u32,
    has_due_holds: bool,
}

/// How a wait for the Redis lock ended.
enum Wait {
    /// With no guard, the row lock alone serves.
    Entered(Option<Guard>),
    /// It ran out, the node is stopping, or a look has answered the batch.
    Abandoned,
}

/// What a batch leaves to do once the lock is released.
struct Decided {
    requests: Vec<Request>,
    outcomes: Result<Vec<Outcome>, Error>,
}

impl Worker {
    async fn run(mut self) {
        loop {
            let failure = match AssertUnwindSafe(self.turn()).catch_unwind().await {
                Ok(result) => result.err(),
                Err(_) => {
                    tracing::error!(event = %self.event, "a batch panicked");
                    Some(Error::Internal)
                }
            };
            if let Some(error) = failure {
                self.expect_nothing();
                answer_all(std::mem::take(&mut self.batch), &error);
            }
            if !self.has_due_holds && self.node.queues.close_if_empty(&self.event, self.streak) {
                return;
            }
        }
    }

    /// Serves one batch, or leaves it queued. An error is the answer to all of `self.batch`.
    async fn turn(&mut self) -> Result<(), Error> {
        let node = self.node.clone();
        if node.stopping.is_cancelled() {
            self.fill_batch();
            return Err(Error::Unavailable);
        }
        let expects_change = self.streak >= limits::STREAK_TO_SKIP_LOOK || self.has_due_holds;
        if !expects_change
            && let Some(answered) = unless_abandoned(&node, self.answer_by_looking()).await?
        {
            if answered >= limits::LOOK_TO_PAUSE {
                sleep(limits::PAUSE_BETWEEN_LOOKS).await;
            }
            return Ok(());
        }

        let began = Instant::now();
        let wait = match &node.gate {
            Some(gate) => self.await_lock(gate, !expects_change).await?,
            None => Wait::Entered(None),
        };
        let Wait::Entered(guard) = wait else {
            self.give_way();
            return Ok(());
        };
        let decided = unless_abandoned(&node, self.transact(began)).await;
        if let (Some(gate), Some(guard)) = (&node.gate, guard) {
            gate.leave(guard).await;
        }

        match decided {
            Ok(decided) => decided.answer(),
            Err(Error::LockTimeout) => self.give_way(),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Keeps one place in Redis's line for as long as a change waits, so that a node whose requests
    /// are timing out still gets its turn. Meanwhile it looks now and then, since the requests that
    /// are left may need no lock.
    async fn await_lock(&mut self, gate: &Gate, has_looked: bool) -> Result<Wait, Error> {
        let (event, node) = (self.event.clone(), self.node.clone());
        let mut entering = pin!(gate.enter(&event));
        let mut pause = if has_looked {
            self.wait_left()
        } else {
            self.wait_left().min(limits::WAIT_WITHOUT_LOOK)
        };
        loop {
            tokio::select! {
                biased;
                entered = &mut entering => return Ok(entered.map_or(Wait::Abandoned, Wait::Entered)),
                () = node.stopping.cancelled() => return Ok(Wait::Abandoned),
                () = async { sleep(pause).await } => {}
            }
            self.shed(node.lock_wait, &Error::LockTimeout);
            if unless_abandoned(&node, Box::pin(self.answer_by_looking()))
                .await?
                .is_some()
            {
                return Ok(Wait::Abandoned);
            }
            pause = self.wait_left();
        }
    }

    /// Answers the batch from a snapshot, with no lock, if it would change nothing. Returns its size.
    async fn answer_by_looking(&mut self) -> Result<Option<usize>, Error> {
        let (event, node) = (self.event.clone(), self.node.clone());
        let (writer, needs) = self.begin_batch().await?;
        let loaded = self
            .while_shedding(Error::Unavailable, writer.look(&event, &needs))
            .await;
        let loaded = loaded.map_err(|error| node.failures.explain(error))?;

        self.has_due_holds = loaded
            .as_ref()
            .is_some_and(|it| it.event.may_have_due_holds(it.clock));
        if !self.has_due_holds
            && let Decision {
                outcomes,
                write: None,
            } = decide(loaded, self.batch.iter().map(|it| &it.command))
        {
            self.expect_nothing();
            let size = self.batch.len();
            node.metrics.batch_size.observe(size as f64);
            let requests = std::mem::take(&mut self.batch);
            Decided {
                requests,
                outcomes: Ok(outcomes),
            }
            .answer();
            return Ok(Some(size));
        }
        node.queues
            .put_back(&event, std::mem::take(&mut self.batch));
        Ok(None)
    }

    /// Begin, load, decide, write, commit. No transaction is open when it returns.
    async fn transact(&mut self, began: Instant) -> Result<Decided, Error> {
        let (event, node) = (self.event.clone(), self.node.clone());
        let (writer, needs) = self.begin_batch().await?;
        let locked = self
            .while_shedding(Error::Unavailable, writer.lock(&event, &needs))
            .await;
        let Locked {
            transaction,
            loaded,
            is_complete,
        } = locked.map_err(|error| match error {
            StoreError::Locked => Error::LockTimeout,
            error => node.failures.explain(error),
        })?;
        node.metrics
            .lock_wait
            .observe(began.elapsed().as_secs_f64());

        self.shed(self.patience(), &Error::Unavailable);
        let mut requests = std::mem::take(&mut self.batch);
        requests.retain(|request| !request.is_abandoned());
        if !is_complete {
            // This batch only expires holds, until the rest can't change an outcome.
            node.queues.put_back(&event, std::mem::take(&mut requests));
        }
        let Decision { outcomes, write } = decide(loaded, requests.iter().map(|it| &it.command));
        node.metrics.batch_size.observe(requests.len() as f64);

        let deciding = Instant::now();
        let committed = match &write {
            Some(write) => {
                self.while_shedding(Error::Unavailable, transaction.commit(write))
                    .await
            }
            // The outcomes were true under the lock, even if the connection breaks now.
            None => self
                .while_shedding(Error::Unavailable, transaction.roll_back())
                .await
                .or(Ok(())),
        };
        node.metrics
            .commit_time
            .observe(deciding.elapsed().as_secs_f64());
        match (&write, &committed) {
            (Some(Write::Save(changes)), Ok(())) => self.expect_more_of(changes),
            _ => self.expect_nothing(),
        }
        let outcomes = committed
            .map(|()| outcomes)
            .map_err(|error| node.failures.explain(error));
        Ok(Decided { requests, outcomes })
    }

    /// Waits for a connection, and only then takes what has queued.
    async fn begin_batch(&mut self) -> Result<(Writer, Needs), Error> {
        let node = self.node.clone();
        let writer = node.stopping.run_until_cancelled(node.store.writer());
        let writer = self.while_shedding(Error::Overloaded, writer).await;
        self.fill_batch();
        let needs = Needs::of(self.batch.iter().map(|request| &request.command));
        Ok((writer.ok_or(Error::Unavailable)?, needs))
    }

    fn fill_batch(&mut self) {
        let mut weight = 0;
        self.node
            .queues
            .take_while(&self.event, &mut self.batch, |request| {
                let has_room = weight < limits::BATCH_WEIGHT;
                weight += request.command.weight();
                has_room
            });
    }

    /// Someone else has the lock. The requests that can still wait get another look and turn.
    fn give_way(&mut self) {
        self.expect_nothing();
        self.shed(self.node.lock_wait, &Error::LockTimeout);
        self.node
            .queues
            .put_back(&self.event, std::mem::take(&mut self.batch));
    }

    fn expect_more_of(&mut self, changes: &Changes) {
        let event = &changes.event;
        let is_selling =
            changes.placed.len() + changes.updated.len() > 0 && event.counters.remaining > 0;
        self.streak = if is_selling {
            self.streak.saturating_add(1)
        } else {
            0
        };
        self.has_due_holds = event.may_have_due_holds(event.decided_at);
    }

    /// The next batch looks before it locks.
    fn expect_nothing(&mut self) {
        (self.streak, self.has_due_holds) = (0, false);
    }

    /// Awaits `work`, and meanwhile refuses the undecided requests that have waited too long.
    async fn while_shedding<T>(&mut self, error: Error, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                biased;
                output = &mut work => return output,
                () = async { sleep_until(self.oldest() + self.patience()).await } => {}
            }
            self.shed(self.patience(), &error);
        }
    }

    fn shed(&mut self, wait: Duration, error: &Error) {
        let now = Instant::now();
        let is_overdue = |request: &Request| request.arrived + wait <= now;
        let in_batch = self.batch.partition_point(is_overdue);
        let mut overdue: Vec<Request> = self.batch.drain(..in_batch).collect();
        self.node
            .queues
            .take_while(&self.event, &mut overdue, is_overdue);
        answer_all(overdue, error);
    }

    /// When the oldest undecided request arrived. With none, the soonest that one can.
    fn oldest(&self) -> Instant {
        let in_batch = self.batch.first().map(|request| request.arrived);
        (in_batch.or_else(|| self.node.queues.oldest(&self.event))).unwrap_or_else(Instant::now)
    }

    fn wait_left(&self) -> Duration {
        let left = self.node.lock_wait.saturating_sub(self.oldest().elapsed());
        left.max(limits::SHORTEST_LOCK_WAIT)
    }

    fn patience(&self) -> Duration {
        self.node.lock_wait + limits::DATABASE_GRACE
    }
}

impl Decided {
    fn answer(self) {
        match self.outcomes {
            Ok(outcomes) => {
                for (request, outcome) in self.requests.into_iter().zip(outcomes) {
                    request.answer(outcome.map_err(Error::Refused));
                }
            }
            Err(error) => answer_all(self.requests, &error),
        }
    }
}

/// Hangs up on a database that keeps a stopping node waiting. The worker lives on to unlock.
async fn unless_abandoned<T>(
    node: &Node,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let finished = node.abandoned.run_until_cancelled(work).await;
    finished.unwrap_or(Err(Error::Unavailable))
}

fn answer_all(requests: Vec<Request>, error: &Error) {
    for request in requests {
        request.answer(Err(error.clone()));
    }
}
