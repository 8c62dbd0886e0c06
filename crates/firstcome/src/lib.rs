//! First-come-first-served ordering that never oversells.
