//! The engine's bounds. Those on queues are options.

use std::time::Duration;

/// The weight of one batch, in plain orders. Past this, a batch gains little speed and keeps other
/// events and nodes waiting.
pub const BATCH_WEIGHT: usize = 2_000;
/// Past a queue's bound, one more request in this many still gets in if it is no new order.
pub const HEADROOM_DIVISOR: usize = 4;
/// How much longer than the lock's wait a request waits for the database. It covers one attempt
/// at the row lock, so that a held lock is reported as such.
pub const DATABASE_GRACE: Duration = Duration::from_secs(2);
/// Keeps a worker from spinning while a lock stays held and requests time out one by one.
pub const SHORTEST_LOCK_WAIT: Duration = Duration::from_millis(50);
/// How long the row lock alone serves after Redis has failed a batch.
pub const REDIS_COOL_OFF: Duration = Duration::from_secs(2);
/// This and one timeout are the longest that a hung Redis goes unnoticed.
pub const REDIS_PROBE_INTERVAL: Duration = Duration::from_millis(250);
/// Due holds are noticed this often, well within the two seconds that reads may lag.
pub const SWEEP_INTERVAL: Duration = Duration::from_millis(400);
/// A readiness probe gives up after a few seconds, and should hear from us first.
pub const PING_TIMEOUT: Duration = Duration::from_secs(2);
/// A failing database is logged this often, however many requests meet it.
pub const LOG_INTERVAL: Duration = Duration::from_secs(1);
/// How long a stopping node waits for its last commits.
pub const STOP_WAIT: Duration = Duration::from_millis(1_500);
/// After this many batches in a row have sold, the next will too, and looking first is waste.
pub const STREAK_TO_SKIP_LOOK: u32 = 8;
/// Then it looks after all, so that refusals and repeats don't wait for someone else's lock.
pub const WAIT_WITHOUT_LOOK: Duration = Duration::from_millis(500);
/// Idle events whose streaks are kept.
pub const REMEMBERED_STREAKS: usize = 10_000;
/// How long a worker keeps one place in Redis's line. Its requests have waits of their own.
pub const PLACE_IN_LINE: Duration = Duration::from_secs(3_600);
/// A look needs no commit, so under a stream of refusals a worker would keep a database core busy
/// with small ones. After one that answered this many, the next pauses for more to gather.
pub const LOOK_TO_PAUSE: usize = 48;
pub const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(2);
