//! A granted lock: how long it can be trusted, its renewal and its release.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use crate::limits::{CLEANUP_TIMEOUT, POLL_INTERVAL, RETRY_PAUSE};
use crate::name::Name;
use crate::scripts::Client;
use crate::table::locked;
use crate::{Error, Options};

/// The time until which no rival can have entered. Once passed, it never moves again.
pub struct Lease {
    length: Duration,
    trusted_until: Mutex<Instant>,
    revoked: Notify,
}

impl Lease {
    pub fn new(asked_at: Instant, length: Duration) -> Self {
        Self {
            length,
            trusted_until: Mutex::new(asked_at + trusted(length)),
            revoked: Notify::new(),
        }
    }

    pub fn is_lost(&self) -> bool {
        let until = locked(&self.trusted_until);
        Instant::now() >= *until
    }

    pub async fn lost(&self) {
        loop {
            let revoked = self.revoked.notified();
            if self.is_lost() {
                return;
            }
            let until = *locked(&self.trusted_until);
            let _ = timeout_at(until, revoked).await;
        }
    }

    fn renewal_due(&self) -> Instant {
        *locked(&self.trusted_until) - trusted(self.length) + self.length / 3
    }

    fn extend(&self, asked_at: Instant) {
        let mut until = locked(&self.trusted_until);
        if Instant::now() < *until {
            *until = asked_at + trusted(self.length);
        }
    }

    fn revoke(&self) {
        *locked(&self.trusted_until) = Instant::now();
        self.revoked.notify_waiters();
    }
}

/// Less 1% for clocks that drift apart, and 2 ms because Redis and our timer both round.
fn trusted(length: Duration) -> Duration {
    (length - length / 100).saturating_sub(Duration::from_millis(2))
}

/// One owner's field in one lock's hash.
pub struct Claim {
    pub client: Arc<Client>,
    pub name: Arc<Name>,
    pub owner: String,
}

impl Claim {
    /// Ends only when the lease is lost.
    pub async fn keep_renewed(&self, lease: &Lease, options: &Options) {
        sleep_until(lease.renewal_due()).await;
        while !lease.is_lost() {
            match self.renew(lease, options).await {
                Ok(()) => sleep_until(lease.renewal_due()).await,
                Err(error) => {
                    tracing::debug!(lock = self.name.key, %error, "a renewal failed");
                    sleep((options.lease / 20).clamp(RETRY_PAUSE, POLL_INTERVAL)).await;
                }
            }
        }
        tracing::warn!(lock = self.name.key, "the lease was lost");
    }

    async fn renew(&self, lease: &Lease, options: &Options) -> Result<(), Error> {
        let reply = self.client.renew(&self.name, &self.owner, options).await?;
        if !reply.value {
            lease.revoke();
            return Err(Error::lease_lost(&self.name.key));
        }
        self.client.replicate(&self.name, &reply, options).await?;
        lease.extend(reply.sent_at);
        Ok(())
    }

    pub async fn release(self) -> Result<(), Error> {
        let reply = self.client.release(&self.name, &self.owner).await;
        // After a resend, a missing field is most likely the first copy's doing.
        self.conclude(reply.map(|it| it.value || it.resent).map_err(Error::from))
    }

    /// Ends the claim, given whether the request to free it found it there.
    pub fn conclude(self, freed: Result<bool, Error>) -> Result<(), Error> {
        match freed {
            Ok(true) => Ok(()),
            Ok(false) => Err(Error::lease_lost(&self.name.key)),
            Err(error) => {
                self.abandon();
                Err(error)
            }
        }
    }

    /// Removes a field that may be there, as soon as Redis answers, so that nobody waits out its lease.
    pub fn abandon(self) {
        tokio::spawn(timeout(CLEANUP_TIMEOUT, async move {
            while self.client.release(&self.name, &self.owner).await.is_err() {
                sleep(POLL_INTERVAL).await;
            }
        }));
    }
}
