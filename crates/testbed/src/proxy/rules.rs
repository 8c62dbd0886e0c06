//! What the proxy does when a client sends a pattern.

use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::wait::in_time;

const MAX_PATTERN_BYTES: usize = 256;

/// A message kept from the server. See [`Proxy::hold`](super::Proxy::hold).
#[must_use = "dropping a hold releases it"]
pub struct Hold(watch::Receiver<bool>);

impl Hold {
    /// Waits until the message has reached the proxy.
    pub async fn reached(&self) {
        raised(&self.0, "a message to hold").await;
    }

    pub fn release(self) {}
}

/// An answer to be dropped. See [`Proxy::swallow`](super::Proxy::swallow).
pub struct Swallow(watch::Receiver<bool>);

impl Swallow {
    /// Waits until the server has answered, and the answer was dropped.
    pub async fn happened(&self) {
        raised(&self.0, "an answer to swallow").await;
    }
}

async fn raised(flag: &watch::Receiver<bool>, what: &str) {
    let mut flag = flag.clone();
    let raised = in_time(what, flag.wait_for(|raised| *raised)).await.is_ok();
    assert!(raised, "the connection ended before there was {what}");
}

/// The labels of recorded messages in the order of their delivery. Proxies can share one.
#[derive(Clone, Debug, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub fn clear(&self) {
        self.0.lock().unwrap().clear();
    }
}

/// The latest message and the end of the one before, since a pattern may be split between them.
#[derive(Default)]
pub(super) struct Window {
    bytes: Vec<u8>,
    seen: usize,
}

impl Window {
    pub(super) fn advance(&mut self, message: &[u8]) {
        self.seen = self.bytes.len().min(MAX_PATTERN_BYTES);
        self.bytes.drain(..self.bytes.len() - self.seen);
        self.bytes.extend_from_slice(message);
    }

    /// Where each match that ends in the latest message begins.
    fn matches<'a>(&'a self, pattern: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let first = (self.seen + 1).saturating_sub(pattern.len());
        (first..self.bytes.len()).filter(move |&at| self.bytes[at..].starts_with(pattern))
    }
}

struct Rule<Action> {
    pattern: Vec<u8>,
    action: Action,
}

type Flag = watch::Sender<bool>;

#[derive(Default)]
pub(super) struct Rules {
    holds: Mutex<Vec<Rule<Flag>>>,
    swallows: Mutex<Vec<Rule<Flag>>>,
    records: Mutex<Vec<Rule<(String, Log)>>>,
}

impl Rules {
    pub(super) fn hold(&self, pattern: &[u8]) -> Hold {
        let (flag, reached) = watch::channel(false);
        add(&self.holds, pattern, flag);
        Hold(reached)
    }

    pub(super) fn swallow(&self, pattern: &[u8]) -> Swallow {
        let (flag, happened) = watch::channel(false);
        add(&self.swallows, pattern, flag);
        Swallow(happened)
    }

    pub(super) fn record(&self, pattern: &[u8], label: &str, log: &Log) {
        add(&self.records, pattern, (label.to_owned(), log.clone()));
    }

    /// Returns when the message may be delivered, with a flag to raise if its answer is to be lost.
    pub(super) async fn apply(&self, window: &Window) -> Option<Flag> {
        self.holds
            .lock()
            .unwrap()
            .retain(|hold| !hold.action.is_closed());
        if let Some(hold) = take_match(&self.holds, window) {
            hold.send_replace(true);
            hold.closed().await;
        }
        self.write_logs(window);
        take_match(&self.swallows, window)
    }

    fn write_logs(&self, window: &Window) {
        let records = self.records.lock().unwrap();
        let mut found: Vec<_> = records
            .iter()
            .flat_map(|rule| window.matches(&rule.pattern).map(|at| (at, &rule.action)))
            .collect();
        found.sort_by_key(|(at, _)| *at);
        for (_, (label, log)) in found {
            log.0.lock().unwrap().push(label.clone());
        }
    }
}

fn add<Action>(rules: &Mutex<Vec<Rule<Action>>>, pattern: &[u8], action: Action) {
    assert!(
        (1..=MAX_PATTERN_BYTES).contains(&pattern.len()),
        "a pattern is 1 to {MAX_PATTERN_BYTES} bytes"
    );
    let pattern = pattern.to_vec();
    rules.lock().unwrap().push(Rule { pattern, action });
}

fn take_match(rules: &Mutex<Vec<Rule<Flag>>>, window: &Window) -> Option<Flag> {
    let mut rules = rules.lock().unwrap();
    let index = rules
        .iter()
        .position(|rule| window.matches(&rule.pattern).next().is_some())?;
    Some(rules.remove(index).action)
}
