//! When each step of one order began and ended.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// The moment of the grant, without the wait.
    Lock,
    /// With the stock that it saw.
    Read(i64),
    /// With the stock that it wrote.
    Write(i64),
    Commit,
    Unlock,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub step: Step,
    pub start: Instant,
    pub end: Instant,
}

/// It only watches: no step waits for it. The default keeps no spans.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    spans: Option<Mutex<Vec<Span>>>,
    collisions: AtomicU64,
}

impl Trace {
    pub fn recording() -> Self {
        Self {
            spans: Some(Mutex::default()),
            ..Self::default()
        }
    }

    /// Records a step that ends now.
    pub fn record(&self, step: Step, start: Instant) {
        if let Some(spans) = &self.spans {
            let end = Instant::now();
            spans.lock().unwrap().push(Span { step, start, end });
        }
    }

    pub fn count_collision(&self) {
        self.collisions.fetch_add(1, Ordering::Relaxed);
    }

    pub fn collisions(&self) -> u64 {
        self.collisions.load(Ordering::Relaxed)
    }

    pub fn into_spans(self) -> Vec<Span> {
        self.spans.unwrap_or_default().into_inner().unwrap()
    }
}
