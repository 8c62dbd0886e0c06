//! Starts nodes, talks to them, and audits what they sold.

mod api;
mod node;
mod shop;

pub use api::{Api, Reply, tally};
pub use node::{Node, program};
pub use shop::Shop;
