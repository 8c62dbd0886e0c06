//! The sound strategies do the same job, so their speeds can be compared.

use firstcome_core::EventStatus;
use firstcome_lab::{Error, Purchase, Sale};
use testbed::{Kind, on_every_server};

use crate::harness::{Lab, event, purchase, sound_strategies};

on_every_server!(every_sound_design_replays_a_key_and_refuses_when_sold_out);

async fn every_sound_design_replays_a_key_and_refuses_when_sold_out(kind: Kind) {
    let lab = Lab::start(kind).await;
    for strategy in sound_strategies() {
        let (_, [here, there]) = lab.open(strategy, 3).await;
        let ada = purchase("ada's \"?\" {p} 가");
        let first = here.place(&ada).await.unwrap();
        assert_eq!((first.position, first.replayed), (1, false), "{strategy}");
        let again = Sale {
            replayed: true,
            ..first
        };
        assert_eq!(there.place(&ada).await.unwrap(), again, "{strategy}");

        let keyless = Purchase {
            key: None,
            ..purchase("bob")
        };
        for position in [2, 3] {
            let sale = there.place(&keyless).await.unwrap();
            assert_eq!(sale.position, position, "{strategy}");
        }

        // The second time, the node already knows that the event is sold out.
        for _ in 0..2 {
            assert_eq!(here.place(&ada).await.unwrap(), again, "{strategy}");
            for late in [&purchase("abe"), &keyless] {
                let refusal = there.place(late).await;
                assert!(
                    matches!(refusal, Err(Error::SoldOut)),
                    "{strategy}: {refusal:?}"
                );
            }
        }

        let elsewhere = Purchase {
            event: "other".parse().unwrap(),
            ..ada
        };
        let refusal = here.place(&elsewhere).await;
        assert!(
            matches!(refusal, Err(Error::EventNotFound)),
            "{strategy}: {refusal:?}"
        );

        here.settle().await.unwrap();
        there.settle().await.unwrap();
        let books = here.books(&event()).await.unwrap();
        let counted = (books.orders, books.level.remaining, books.level.status);
        assert_eq!(counted, (3, 0, EventStatus::SoldOut), "{strategy}");
        tokio::join!(here.close(), there.close());
    }
}
