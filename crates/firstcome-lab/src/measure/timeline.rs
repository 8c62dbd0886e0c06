//! Finds one lost update among the traced orders.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::trace::{Span, Step};

#[derive(Clone, Debug)]
pub(crate) struct TracedOrder {
    pub node: usize,
    pub spans: Vec<Span>,
}

/// Two committed orders that read the same stock, the one that began first in front.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub orders: [TracedOrder; 2],
    pub stock_read: i64,
}

impl Timeline {
    /// Picks the shortest, which has the least of other orders' work in between.
    pub(super) fn of_a_lost_update(traced: &[TracedOrder]) -> Option<Self> {
        let mut by_stock_read = BTreeMap::<i64, Vec<&TracedOrder>>::new();
        for order in traced {
            if let Some(stock) = order.committed_read() {
                by_stock_read.entry(stock).or_default().push(order);
            }
        }
        let pairs = by_stock_read.into_iter().filter_map(|(stock, mut orders)| {
            orders.sort_by_key(|order| order.start());
            let [first, second] = orders.first_chunk()?;
            Some(Self {
                orders: [(*first).clone(), (*second).clone()],
                stock_read: stock,
            })
        });
        pairs.min_by_key(Self::length)
    }

    pub fn start(&self) -> Instant {
        self.orders[0].start()
    }

    pub fn length(&self) -> Duration {
        let spans = self.orders.iter().flat_map(|order| &order.spans);
        let ends = spans.map(|span| span.end - self.start());
        ends.max().unwrap_or_default()
    }
}

impl TracedOrder {
    fn start(&self) -> Instant {
        self.spans[0].start
    }

    /// The stock that its last read saw, if it went on to commit.
    fn committed_read(&self) -> Option<i64> {
        let mut steps = self.spans.iter().rev().map(|span| span.step);
        steps.find(|step| *step == Step::Commit)?;
        steps.find_map(|step| match step {
            Step::Read(stock) => Some(stock),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Step::{Commit, Read, Write};

    fn order(node: usize, zero: Instant, from_ms: u64, steps: &[Step]) -> TracedOrder {
        let at = |ms| zero + Duration::from_millis(ms);
        let spans = steps.iter().zip(from_ms..).map(|(&step, ms)| Span {
            step,
            start: at(ms),
            end: at(ms + 1),
        });
        let spans = spans.collect();
        TracedOrder { node, spans }
    }

    #[test]
    fn the_closest_two_commits_from_one_stock_are_shown() {
        let zero = Instant::now();
        let sale = |node, from_ms, stock| {
            order(
                node,
                zero,
                from_ms,
                &[Read(stock), Write(stock - 1), Commit],
            )
        };
        let orders = [sale(0, 0, 9), sale(1, 5, 9), sale(2, 11, 8), sale(3, 10, 8)];
        let timeline = Timeline::of_a_lost_update(&orders).unwrap();
        assert_eq!(timeline.orders.each_ref().map(|order| order.node), [3, 2]);
        assert_eq!(timeline.stock_read, 8);
        assert_eq!(timeline.length(), Duration::from_millis(4));
    }

    #[test]
    fn a_stale_read_that_was_retried_or_never_committed_lost_nothing() {
        let zero = Instant::now();
        let orders = [
            order(0, zero, 0, &[Read(9), Write(8), Commit]),
            order(1, zero, 0, &[Read(9), Read(8), Write(7), Commit]),
            order(2, zero, 0, &[Read(9), Write(8)]),
        ];
        assert!(Timeline::of_a_lost_update(&orders).is_none());
    }
}
