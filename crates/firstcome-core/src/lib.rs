//! The rules of a sale: events, orders, the ledger and decide.
