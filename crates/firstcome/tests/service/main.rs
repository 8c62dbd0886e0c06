//! The real program, on real servers.

mod harness;
mod selling;
