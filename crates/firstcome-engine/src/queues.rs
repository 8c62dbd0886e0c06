//! The requests that wait on this node, per event and in arrival order.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard};

use firstcome_core::{Answer, Command, EventId};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::{Error, Options, limits};

type Outcome = Result<Answer, Error>;

pub struct Request {
    pub command: Command,
    pub arrived: Instant,
    reply: oneshot::Sender<Outcome>,
}

impl Request {
    pub fn answer(self, outcome: Outcome) {
        // A client that has left can still learn the outcome by its key.
        let _ = self.reply.send(outcome);
    }

    pub fn is_abandoned(&self) -> bool {
        self.reply.is_closed()
    }
}

pub struct Queues {
    per_event: usize,
    total: usize,
    /// One lock for all, held for a push or a take. An event has an entry exactly while it has a
    /// worker, so none is started twice or leaves a request behind.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_event: HashMap<EventId, Queue>,
    weight: usize,
    /// What an event's last worker left for its next.
    streaks: HashMap<EventId, u32>,
}

#[derive(Default)]
struct Queue {
    requests: VecDeque<Request>,
    weight: usize,
}

impl Queues {
    pub fn new(options: &Options) -> Self {
        Self {
            per_event: options.queue_per_event,
            total: options.queue_total,
            state: Mutex::default(),
        }
    }

    /// Returns where the answer will come, and whether the caller must start the event's worker.
    pub fn push(
        &self,
        event: &EventId,
        command: Command,
    ) -> Result<(oneshot::Receiver<Outcome>, bool), Error> {
        // A payment or a pause matters more than one more order.
        let room = |bound: usize| match command {
            Command::Place { .. } => bound,
            _ => bound + bound.div_ceil(limits::HEADROOM_DIVISOR),
        };
        let (reply, answer) = oneshot::channel();
        let state = &mut *self.lock();
        if state.weight >= room(self.total) {
            return Err(Error::Overloaded);
        }
        let entry = state.by_event.entry(event.clone());
        let needs_worker = matches!(entry, Entry::Vacant(_));
        let queue = entry.or_default();
        if !needs_worker && queue.weight >= room(self.per_event) {
            return Err(Error::Overloaded);
        }
        queue.weight += command.weight();
        state.weight += command.weight();
        let arrived = Instant::now();
        queue.requests.push_back(Request {
            command,
            arrived,
            reply,
        });
        Ok((answer, needs_worker))
    }

    /// Opens an empty queue. Returns whether the caller must start its worker.
    pub fn open(&self, event: &EventId) -> bool {
        let mut state = self.lock();
        !state.by_event.contains_key(event)
            && state
                .by_event
                .insert(event.clone(), Queue::default())
                .is_none()
    }

    /// Removes the queue if it is empty, and then its worker must end.
    pub fn close_if_empty(&self, event: &EventId, streak: u32) -> bool {
        let mut state = self.lock();
        if !state.by_event[event].requests.is_empty() {
            return false;
        }
        if state.streaks.len() >= limits::REMEMBERED_STREAKS {
            state.streaks.clear();
        }
        if streak > 0 {
            state.streaks.insert(event.clone(), streak);
        }
        state.by_event.remove(event);
        true
    }

    pub fn take_streak(&self, event: &EventId) -> u32 {
        self.lock().streaks.remove(event).unwrap_or(0)
    }

    /// Moves the oldest requests into `taken` for as long as `wanted` says.
    pub fn take_while(
        &self,
        event: &EventId,
        taken: &mut Vec<Request>,
        mut wanted: impl FnMut(&Request) -> bool,
    ) {
        let state = &mut *self.lock();
        let queue = state.by_event.get_mut(event).expect("a worker has a queue");
        while let Some(request) = queue.requests.pop_front_if(|request| wanted(request)) {
            queue.weight -= request.command.weight();
            state.weight -= request.command.weight();
            taken.push(request);
        }
    }

    /// Puts requests that were taken back at the front.
    pub fn put_back(&self, event: &EventId, requests: Vec<Request>) {
        let state = &mut *self.lock();
        let queue = state.by_event.get_mut(event).expect("a worker has a queue");
        for request in requests.into_iter().rev() {
            queue.weight += request.command.weight();
            state.weight += request.command.weight();
            queue.requests.push_front(request);
        }
    }

    pub fn oldest(&self, event: &EventId) -> Option<Instant> {
        let state = self.lock();
        state.by_event[event]
            .requests
            .front()
            .map(|request| request.arrived)
    }

    /// The weight that waits, and the events with a worker.
    pub fn depth(&self) -> (usize, usize) {
        let state = self.lock();
        (state.weight, state.by_event.len())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic under this lock")
    }
}
