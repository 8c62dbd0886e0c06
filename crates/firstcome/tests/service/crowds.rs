//! For a crowd, a node looks up only the buyers that its filter knows. No answer may depend on that.
//!
//! Each store stands for a node, so that the test says exactly what is in a batch.

use firstcome_core::{Answer, Command, EventId, Loaded, Needs, NewOrder, Write, decide};
use firstcome_store::{Options, Store};
use serde_json::json;
use testbed::{Database, Kind, Log, Proxy, on_every_database, on_every_server};

on_every_database!(
    a_crowd_meets_the_orders_of_this_node_and_of_others,
    a_crowd_meets_orders_too_many_to_read_in_one_load,
    a_crowd_meets_the_orders_that_replaced_those_it_knew,
    a_damaged_order_stops_no_crowd,
);
on_every_server!(new_buyers_in_a_crowd_are_not_looked_up);

const CROWD: usize = 50;
/// How a batch from [`with_return_of`] begins, if its buyer has an order.
const KNOWN: [&str; 4] = ["replayed", "limit_reached", "key_reused", "new"];

struct Node(Store, EventId);

impl Node {
    async fn start(url: &str) -> Self {
        let store = Store::open(url, Options::default()).await.unwrap();
        Self(store, "drop".parse().unwrap())
    }

    async fn create(&self) {
        let event = json!({"id": "drop", "stock": 100_000, "limit_per_customer": 1});
        let event = serde_json::from_value(event).unwrap();
        self.0.create(&event).await.unwrap();
    }

    async fn look(&self, batch: &[Command]) -> Vec<&'static str> {
        let loaded = self.0.writer().await.look(&self.1, &Needs::of(batch)).await;
        outcomes(loaded.unwrap(), batch).0
    }

    async fn sell(&self, batch: &[Command]) -> Vec<&'static str> {
        let locked = self.0.writer().await.lock(&self.1, &Needs::of(batch)).await;
        let locked = locked.unwrap();
        let (outcomes, write) = outcomes(locked.loaded, batch);
        locked.transaction.commit(&write.unwrap()).await.unwrap();
        outcomes
    }

    /// Sends a buyer who has an order back in a crowd: once as a look, and once under the lock.
    async fn assert_knows(&self, looked_for: &str, sold_to: &str) {
        assert_eq!(self.look(&with_return_of(looked_for)).await[..4], KNOWN);
        assert_eq!(self.sell(&with_return_of(sold_to)).await[..4], KNOWN);
    }
}

fn outcomes(loaded: Option<Loaded>, batch: &[Command]) -> (Vec<&'static str>, Option<Write>) {
    let decision = decide(loaded, batch);
    let names = decision.outcomes.iter().map(|outcome| match outcome {
        Ok(Answer::Order { replayed: true, .. }) => "replayed",
        Ok(_) => "new",
        Err(refusal) => refusal.code(),
    });
    (names.collect(), decision.write)
}

fn order(customer: &str, key_of: &str) -> Command {
    Command::Place {
        order: NewOrder::one_unit(customer.parse().unwrap()),
        key: Some(format!("key of {key_of}").parse().unwrap()),
        random: rand::random(),
    }
}

/// Orders of the customers `NAME-0`, `NAME-1` and so on, each under a key of their own.
fn crowd(name: &str, size: usize) -> Vec<Command> {
    let customers = (0..size).map(|number| format!("{name}-{number}"));
    customers.map(|it| order(&it, &it)).collect()
}

fn with_return_of(buyer: &str) -> Vec<Command> {
    let again = [
        order(buyer, buyer),
        order(buyer, "a second try"),
        order("a stranger", buyer),
    ];
    [again.into(), crowd(&format!("beside {buyer}"), CROWD)].concat()
}

async fn two_nodes(kind: Kind) -> (Database, Node, Node) {
    let database = Database::fresh(kind).await;
    let (node, other) = (
        Node::start(&database.url()).await,
        Node::start(&database.url()).await,
    );
    node.create().await;
    (database, node, other)
}

async fn a_crowd_meets_the_orders_of_this_node_and_of_others(kind: Kind) {
    let (_database, node, other) = two_nodes(kind).await;

    node.sell(&crowd("own", CROWD)).await;
    node.assert_knows("own-1", "own-2").await;

    node.sell(&crowd("lone", 1)).await;
    node.assert_knows("lone-0", "lone-0").await;

    other.sell(&crowd("looked", CROWD)).await;
    node.assert_knows("looked-1", "own-3").await;

    other.sell(&crowd("locked", CROWD)).await;
    assert_eq!(node.sell(&with_return_of("locked-1")).await[..4], KNOWN);
}

async fn a_crowd_meets_orders_too_many_to_read_in_one_load(kind: Kind) {
    let (_database, node, other) = two_nodes(kind).await;
    node.sell(&crowd("own", CROWD)).await;

    for batch in crowd("early", 10_500).chunks(1_500) {
        other.sell(batch).await;
    }

    // Each load reads on, or pauses, and none may trust the filter before it has the last order.
    for number in [10_499, 10_497, 10_495] {
        let (first, second) = (format!("early-{number}"), format!("early-{}", number - 1));
        node.assert_knows(&first, &second).await;
    }
}

/// As after a restore from a backup, when other nodes have sold up to the same position again.
async fn a_crowd_meets_the_orders_that_replaced_those_it_knew(kind: Kind) {
    let (_database, node, other) = two_nodes(kind).await;
    node.sell(&crowd("gone", CROWD)).await;

    let locked = other
        .0
        .writer()
        .await
        .lock(&other.1, &Needs::default())
        .await;
    let delete = Write::Delete(other.1.clone());
    locked.unwrap().transaction.commit(&delete).await.unwrap();
    other.create().await;
    other.sell(&crowd("anew", CROWD)).await;

    node.assert_knows("anew-1", "anew-2").await;
}

async fn a_damaged_order_stops_no_crowd(kind: Kind) {
    let (database, node, other) = two_nodes(kind).await;
    other.sell(&crowd("early", CROWD)).await;

    let damage = "UPDATE firstcome_orders SET customer = '' WHERE position = 1";
    database.execute(damage).await;

    node.assert_knows("early-1", "early-2").await;
}

async fn new_buyers_in_a_crowd_are_not_looked_up(kind: Kind) {
    let database = Database::fresh(kind).await;
    let (proxy, sent) = (Proxy::start(database.port()).await, Log::new());
    let node = Node::start(&database.url_via(&proxy)).await;
    node.create().await;
    node.sell(&crowd("known", CROWD)).await;
    proxy.record("key of known-1", "known", &sent);
    proxy.record("beside known-1", "new", &sent);

    node.look(&with_return_of("known-1")).await;

    assert_eq!(sent.entries(), ["known"]);
}
