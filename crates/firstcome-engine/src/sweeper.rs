//! Expiry that needs no request: wakes the worker of each event with due holds.
//!
//! Every node sweeps. A batch decides under the lock, so each hold still expires once.

use std::sync::Arc;

use tokio::time::sleep;

use crate::{Node, limits, worker};

pub async fn sweep(node: Arc<Node>) {
    loop {
        sleep(limits::SWEEP_INTERVAL).await;
        let due = node.store.due_events().await;
        for event in due
            .map_err(|error| node.failures.explain(error))
            .unwrap_or_default()
        {
            // A worker that is already running expires holds with its next batch.
            if node.queues.open(&event) {
                worker::spawn(&node, event);
            }
        }
    }
}
