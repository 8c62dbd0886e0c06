//! The promises hold through crashes, freezes and overload, and operators can see it.

mod clients;
mod database;
mod floods;
mod nodes;
mod overload;
mod redis;
mod seeing;
mod storm;
mod support;
mod tls;
mod wired;
