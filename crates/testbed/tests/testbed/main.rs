//! Other tests trust the faults that the testbed injects, so each is shown to be real.

mod proxy;
mod servers;
