//! What the program's parent has decided about signals.

use nix::sys::signal::Signal;

/// As SIGHUP is under `nohup`. Listening for it would undo that, for our children too.
///
/// Only Linux tells without unsafe code. Ask before listening.
pub fn is_ignored(signal: Signal) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok())
        .is_some_and(|ignored| ignored & (1 << (signal as i32 - 1)) != 0)
}
