//! Starts nodes, talks to them, and audits what they sold.

mod api;
mod cli;
mod node;
mod shop;

pub use api::{Api, Reply, tally};
pub use cli::{Ran, client};
pub use node::{Node, program};
pub use shop::Shop;
