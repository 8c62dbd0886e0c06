//! When each step of one order began and ended.

use std::sync::Mutex;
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

/// It only watches: no step waits for it. The default records nothing.
#[derive(Debug, Default)]
pub(crate) struct Trace(Option<Mutex<Vec<Span>>>);

impl Trace {
    pub fn recording() -> Self {
        Self(Some(Mutex::default()))
    }

    /// Records a step that ends now.
    pub fn record(&self, step: Step, start: Instant) {
        if let Some(spans) = &self.0 {
            let end = Instant::now();
            spans.lock().unwrap().push(Span { step, start, end });
        }
    }

    pub fn into_spans(self) -> Vec<Span> {
        self.0.unwrap_or_default().into_inner().unwrap()
    }
}
