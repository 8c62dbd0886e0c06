//! For tests only: real servers, and a proxy that delays, cuts and swallows.
