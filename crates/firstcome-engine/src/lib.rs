//! Queues, batch workers and expiry.
