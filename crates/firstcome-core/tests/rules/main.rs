//! The rules, with no database: tables of cases, and a property over random commands.

mod batching;
mod life_cycle;
mod placing;
mod sale;
