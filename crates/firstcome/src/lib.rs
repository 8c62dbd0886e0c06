//! The `firstcome` program.
//!
//! It is a library only so that the benchmark can put its peers behind the same HTTP stack. Its
//! users' interfaces are the command line and the routes; nothing here is one.

pub mod cli;
mod console;
pub mod http;
