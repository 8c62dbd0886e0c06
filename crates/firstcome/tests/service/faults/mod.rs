//! The promises hold through crashes, freezes and overload, and operators can see it.

mod storm;
mod support;
