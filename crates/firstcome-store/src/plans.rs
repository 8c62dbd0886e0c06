//! The statements that a session has prepared.
//!
//! For a small batch, parsing and planning cost PostgreSQL more than the work. So a batch's
//! statements with a fixed number of values are prepared once per session, and run by `EXECUTE`.
//!
//! A pooler in transaction mode switches sessions under a connection. Names are unique to the
//! connection and every load runs the same first statement, so such a switch always fails a load,
//! which is safe to repeat, and never a write. From then on the pool prepares nothing.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

pub struct Plan {
    pub name: String,
    /// With `$1`, `$2`… for its values.
    pub sql: String,
}

/// Gives each statement a name that no other connection uses.
#[derive(Clone, Default)]
pub struct Namer(RandomState);

impl Namer {
    pub fn name(&self, sql: String) -> Plan {
        let name = format!("firstcome_{:x}", self.0.hash_one(&sql));
        Plan { name, sql }
    }
}

#[derive(Default)]
pub struct Plans {
    pub namer: Namer,
    prepared: HashSet<String>,
}

impl Plans {
    /// The SQL that prepares those of `wanted` that are new, which from here on count as prepared.
    pub fn prepare(&mut self, wanted: &[Plan]) -> Option<String> {
        let mut sql = String::new();
        for Plan {
            name,
            sql: statement,
        } in wanted
        {
            if !self.prepared.contains(name) {
                self.prepared.insert(name.clone());
                sql.push_str(&format!("PREPARE {name} AS {statement};"));
            }
        }
        (!sql.is_empty()).then_some(sql)
    }

    /// For a new session.
    pub fn forget(&mut self) {
        self.prepared.clear();
    }
}
