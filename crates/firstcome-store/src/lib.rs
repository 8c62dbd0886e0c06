//! Loads, writes and queries on SQLite, PostgreSQL and MySQL.
