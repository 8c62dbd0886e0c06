use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex that no code leaves half-changed, so a panic elsewhere is no reason to fail.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes an entry, and gives back the room that a burst of names once took.
pub fn remove<V>(table: &mut HashMap<String, V>, key: &str) -> Option<V> {
    const KEPT_CAPACITY: usize = 64;
    let removed = table.remove(key);
    if table.capacity() > KEPT_CAPACITY.max(table.len()) * 4 {
        table.shrink_to(KEPT_CAPACITY.max(table.len()) * 2);
    }
    removed
}
