//! The store's bounds. Those that a server enforces are in its dialect's SQL.

use std::time::Duration;

/// A server that takes longer to accept a login is as good as down.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// sqlx yields 800 times while it hashes a password for PostgreSQL. In a rush each turn comes
/// after many requests, so with one poll per turn a login would run out of time.
pub const LOGIN_POLLS_PER_TURN: usize = 64;
/// Far longer than any batch or page needs. Then the connection is thrown away.
pub const SCRIPT_TIMEOUT: Duration = Duration::from_secs(10);
/// For what reads or removes a whole event, and for migrations.
pub const LONG_SCRIPT_TIMEOUT: Duration = Duration::from_secs(600);
/// A read that finds no free connection for this long is refused.
pub const READ_WAIT: Duration = Duration::from_secs(5);
/// Firewalls drop idle connections without a word, after a few minutes at the soonest.
pub const LONGEST_IDLE: Duration = Duration::from_secs(60);
/// Scripts are sent in pieces of about this size, well under MySQL's `max_allowed_packet`.
pub const PIECE_BYTES: usize = 1 << 20;
/// Due holds that one statement loads, so that a backlog lengthens a batch only so much.
pub const DUE_HOLDS: usize = 1_000;
/// The same for their lines, when orders are long.
pub const DUE_LINES: usize = 10_000;
/// Short items for which one batch searches a backlog of due holds. Each search may scan it all.
pub const SHORT_ITEMS: usize = 16;
/// Events with due holds that one sweep finds.
pub const DUE_EVENTS: usize = 1_000;
/// Rows that an audit or an export has in memory at once.
pub const ROWS_PER_PAGE: usize = 1_000;
/// A page of events ends early once it has this many items.
pub const ITEMS_PER_PAGE: i64 = 100_000;
/// Enough points for a chart as wide as a screen.
pub const HISTORY_POINTS: i64 = 300;
/// A batch with this many customers is a crowd. For fewer, looking each up costs next to nothing.
pub const CROWD: usize = 32;
/// Events that have a filter of their buyers at one time.
pub const CROWDED_EVENTS: usize = 8;
/// How long after its last crowd an event gives up its filter to another.
pub const CROWD_LINGER: Duration = Duration::from_secs(10);
/// 2 MiB.
pub const FILTER_BITS: usize = 1 << 24;
pub const FILTER_HASHES: u32 = 3;
/// By this many orders a filter mistakes one new buyer in seven, and soon spares too little.
pub const FILTER_ORDERS: i64 = 2_000_000;
/// Orders that one load reads into a filter, which lengthens a batch by about 30 ms.
pub const NEWS_PER_LOAD: usize = 10_000;
/// Reading this many orders costs as much as looking up one buyer.
pub const NEWS_PER_BUYER: usize = 8;
/// The index of customers has this many parts. It is part of the stored format.
pub const SHELVES: u8 = 64;
/// A starting node waits this long for another process to let go of the database.
pub const START_WAIT: Duration = Duration::from_secs(30);
/// Between the tries of what met a lock outside a batch.
pub const RETRY_PAUSE: Duration = Duration::from_millis(50);
