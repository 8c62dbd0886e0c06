//! How commands are cut into batches changes nothing.

use firstcome_core::{Command, Order};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::sale::{Sale, change, parse, place};

/// Small numbers, so that commands often meet on a customer, a key or an order.
#[derive(Clone, Debug)]
struct Step {
    kind: u8,
    picks: [usize; 4],
    ends_batch: bool,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = (
        0..16_u8,
        prop::array::uniform4(0..12_usize),
        prop::bool::weighted(0.2),
    );
    vec(
        step.prop_map(|(kind, picks, ends_batch)| Step {
            kind,
            picks,
            ends_batch,
        }),
        1..80,
    )
}

/// `None`: time passes instead.
fn command(step: &Step, sale: &Sale) -> Option<Command> {
    let [a, b, c, d] = step.picks;
    let sku =
        |pick: usize| (sale.event.item_count > 0).then(|| ["S", "M", "S", "M", "XL"][pick % 5]);
    let key = (d < 8).then(|| d.to_string());
    let order: Option<&Order> = sale
        .orders
        .values()
        .find(|order| order.position == 1 + a as i64 % 6);
    Some(match (step.kind, order) {
        (0, _) => return None,
        (1, _) => Command::Adjust {
            adjustment: parse(&json!({"delta": ([-2, 1, 3][a % 3]), "sku": sku(b)})),
            key: key.map(|key| key.parse().unwrap()),
        },
        (2, _) => Command::Edit(parse(&match a % 3 {
            0 => json!({"paused": b < 3}),
            1 => json!({"limit_per_customer": (b < 8).then_some(1 + b)}),
            _ => json!({"hold_seconds": (b < 9).then_some(5 + b)}),
        })),
        (3..=5, Some(order)) => change(
            order,
            "confirm",
            &json!({"reference": (b < 6).then_some(b % 2), "only_if_held": c < 3}),
        ),
        (6..=7, Some(order)) => change(
            order,
            "cancel",
            &json!({"restock": b > 2, "only_if_held": c < 3}),
        ),
        (8, Some(order)) => change(order, "extend", &json!({"seconds": 1 + b * 3})),
        _ if sku(b).is_none() => place(
            json!({"customer": a % 4, "quantity": 1 + b % 2}),
            key.as_deref(),
        ),
        _ => place(
            json!({"customer": a % 4, "lines": [{"sku": sku(b)}, {"sku": sku(c)}]}),
            key.as_deref(),
        ),
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn any_cutting_into_batches_gives_the_same_outcomes(has_items: bool, steps in steps()) {
        let mut one_by_one = Sale::new(match has_items {
            true => json!({"items": [{"sku": "S", "stock": 7}, {"sku": "M", "stock": 5}], "hold_seconds": 10}),
            false => json!({"stock": 8, "hold_seconds": 10, "limit_per_customer": 3}),
        });
        let mut batched = one_by_one.clone();
        let (mut batch, mut expected) = (Vec::new(), Vec::new());

        for (index, step) in steps.iter().enumerate() {
            let command = command(step, &one_by_one);
            expected.extend(command.clone().map(|command| one_by_one.run(command)));
            batch.extend(command.clone());
            let is_cut = command.is_none() || step.ends_batch || index + 1 == steps.len();
            if is_cut && !batch.is_empty() {
                prop_assert_eq!(batched.batch(&std::mem::take(&mut batch)), std::mem::take(&mut expected));
            }
            if command.is_none() {
                one_by_one.pass_seconds(step.picks[0] as i64);
                batched.pass_seconds(step.picks[0] as i64);
            }
        }

        prop_assert_eq!(&batched.orders, &one_by_one.orders);
        prop_assert_eq!(&batched.ledger, &one_by_one.ledger);
        prop_assert_eq!(batched.audit(), [""; 0]);
    }
}
