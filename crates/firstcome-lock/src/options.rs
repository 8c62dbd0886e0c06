use std::time::Duration;

use crate::limits::FOREVER;

/// How long to wait for a lock, and how to hold it.
///
/// ```
/// # use std::time::Duration;
/// # use firstcome_lock::Options;
/// let patient = Options::new().wait(Duration::from_secs(30));
/// let once = Options::new().wait(Duration::ZERO);
/// let one_minute_at_most = Options::new().fixed_lease(Duration::from_secs(60));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) wait: Duration,
    pub(crate) lease: Duration,
    pub(crate) renew: bool,
    pub(crate) replicas: u32,
}

impl Options {
    /// Waits 5 seconds, and holds with a lease of 3 seconds that is renewed.
    pub const fn new() -> Self {
        Self {
            wait: Duration::from_secs(5),
            lease: Duration::from_secs(3),
            renew: true,
            replicas: 0,
        }
    }

    /// How long to wait while the lock is busy. Zero tries once, and `Duration::MAX` never gives up.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = wait.min(FOREVER);
        self
    }

    /// How long the lock outlives a holder that dies: at least 10 ms.
    /// It is renewed after each third, for as long as the guard lives.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease.min(FOREVER);
        self.renew = true;
        self
    }

    /// A lease that is never renewed: the lock ends after this long, released or not.
    pub fn fixed_lease(self, lease: Duration) -> Self {
        Self {
            renew: false,
            ..self.lease(lease)
        }
    }

    /// Counts a grant or a renewal only once this many replicas have it. None by default.
    ///
    /// That makes two holders after a failover less likely, but not impossible.
    pub fn replicas(mut self, replicas: u32) -> Self {
        self.replicas = replicas;
        self
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
