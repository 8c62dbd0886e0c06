//! What operators can see of the engine. No label names an event or a customer.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::Node;

pub struct Metrics {
    pub batch_size: Histogram,
    pub lock_wait: Histogram,
    pub commit_time: Histogram,
    pub lost_leases: Counter,
    pub fallbacks: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            batch_size: Histogram::new(exponential_buckets(1.0, 2.0, 12)),
            lock_wait: seconds_histogram(),
            commit_time: seconds_histogram(),
            lost_leases: Counter::default(),
            fallbacks: Counter::default(),
        }
    }
}

/// From half a millisecond to eight seconds.
pub fn seconds_histogram() -> Histogram {
    Histogram::new(exponential_buckets(0.0005, 2.0, 15))
}

pub fn register(node: &Arc<Node>, registry: &mut Registry) {
    let metrics = &node.metrics;
    for (name, help, histogram) in [
        (
            "batch_size",
            "Requests decided together",
            &metrics.batch_size,
        ),
        (
            "lock_wait_seconds",
            "From asking for the lock to the end of the load",
            &metrics.lock_wait,
        ),
        (
            "commit_seconds",
            "A batch's write and commit",
            &metrics.commit_time,
        ),
    ] {
        registry.register(name, help, histogram.clone());
    }
    for (name, help, counter) in [
        (
            "lost_leases",
            "Batches whose Redis lease ran out",
            &metrics.lost_leases,
        ),
        (
            "redis_fallbacks",
            "Batches that went without Redis because it failed",
            &metrics.fallbacks,
        ),
    ] {
        registry.register(name, help, counter.clone());
    }
    registry.register_collector(Box::new(Gauges(node.clone())));
}

/// Read from the node at each scrape.
struct Gauges(Arc<Node>);

impl fmt::Debug for Gauges {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Gauges")
    }
}

impl Collector for Gauges {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let node = &self.0;
        let (waiting, events) = node.queues.depth();
        let redis = node
            .gate
            .as_ref()
            .map(|gate| ("redis_up", "1 while Redis is in use.", gate.is_up().into()));
        let gauges = [
            (
                "queue_depth",
                "Orders, or their lines, waiting for a batch.",
                waiting,
            ),
            ("busy_events", "Events with a worker.", events),
        ];
        for (name, help, value) in gauges.into_iter().chain(redis) {
            let mut gauge = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            gauge.encode_gauge(&(value as i64))?;
        }
        let help = "Database connections in use, and the most there may be.";
        let mut family =
            encoder.encode_descriptor("pool_connections", help, None, MetricType::Gauge)?;
        for pool in node.store.pool_use() {
            for (state, count) in [("busy", pool.busy), ("limit", pool.size)] {
                let labels = [("pool", pool.name), ("state", state)];
                family
                    .encode_family(&labels)?
                    .encode_gauge(&(count as i64))?;
            }
        }
        Ok(())
    }
}
