//! The bounds on clients. The manual's table of limits repeats them.

use std::time::Duration;

pub const BODY_BYTES: usize = 256 * 1024;
/// A body this small, as an order's is, never waits for memory.
pub const FREE_BODY_BYTES: usize = 4 * 1024;
/// What all larger bodies together may hold while they arrive.
pub const ALL_BODIES_BYTES: usize = 32 * 1024 * 1024;
pub const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// Of a refused request's body, this much is read and thrown away to keep its connection.
pub const LEFTOVER_BYTES: usize = 1024 * 1024;
pub const LEFTOVER_TIMEOUT: Duration = Duration::from_secs(2);
pub const HEAD_BYTES: usize = 16 * 1024;
/// For a request's head, and so for an idle connection. Load balancers keep theirs for a minute,
/// and should be the ones to close.
pub const HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// Further connections wait in the kernel's backlog.
pub const CONNECTIONS: u64 = 20_000;
/// How often the log says that they do.
pub const FULL_WARNING_INTERVAL: Duration = Duration::from_secs(10);
/// A rush opens its connections all at once. The kernel may lower this to `somaxconn`.
pub const BACKLOG: u32 = 8_192;
/// File descriptors that clients can't take, so that the database and Redis stay reachable.
pub const RESERVED_FILES: u64 = 128;
/// After a failed accept, which would otherwise fail again at once.
pub const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
pub const DEFAULT_PAGE: usize = 100;
pub const LARGEST_PAGE: usize = 1_000;
/// A client's own `X-Request-Id` is kept up to this length.
pub const REQUEST_ID_BYTES: usize = 128;
