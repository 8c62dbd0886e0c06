//! The real program, on real servers.

mod harness;
mod lab_command;
mod lock_command;
mod selling;
