//! The real program, on real servers.

mod harness;
mod lock_command;
mod selling;
