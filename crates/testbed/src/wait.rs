//! Waiting on a condition instead of sleeping.

use std::time::Duration;

use tokio::time::{sleep, timeout};

/// How long anything in a test may take. Only a failing test waits this long, so it is sized for
/// a machine that is busy with other work.
pub const DEADLINE: Duration = Duration::from_secs(120);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// What a check given to [`eventually`] may return: a `bool` or an `Option`.
pub trait Condition {
    type Output;

    fn met(self) -> Option<Self::Output>;
}

impl Condition for bool {
    type Output = ();

    fn met(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Condition for Option<T> {
    type Output = T;

    fn met(self) -> Option<T> {
        self
    }
}

/// Repeats `check` until it gives `true` or `Some`, and panics with `what` after [`DEADLINE`].
pub async fn eventually<C: Condition>(what: &str, mut check: impl AsyncFnMut() -> C) -> C::Output {
    in_time(what, async {
        loop {
            if let Some(output) = check().await.met() {
                return output;
            }
            sleep(POLL_INTERVAL).await;
        }
    })
    .await
}

pub(crate) async fn in_time<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(DEADLINE, future)
        .await
        .unwrap_or_else(|_| panic!("waited {DEADLINE:?} in vain: {what}"))
}

/// [`eventually`] for a check that doesn't wait. Its future is `Send`, so tests can spawn it.
pub(crate) async fn until<C: Condition>(mut check: impl FnMut() -> C) -> Option<C::Output> {
    let polling = async {
        loop {
            if let Some(output) = check().met() {
                return output;
            }
            sleep(POLL_INTERVAL).await;
        }
    };
    timeout(DEADLINE, polling).await.ok()
}
