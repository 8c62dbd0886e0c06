//! Placing an order.

use super::books::{Books, Freed};
use crate::order::units_by_item;
use crate::{
    Answer, Customer, EntryType, EventStatus, Invalid, Key, Line, NewOrder, Order, OrderId,
    OrderStatus, Outcome, Refusal, Shortage,
};

pub fn place(books: &mut Books, new: &NewOrder, key: Option<&Key>, random: u64) -> Outcome {
    if let Some(first) = key.and_then(|key| books.order_with_key(key)) {
        return replay(first, new);
    }
    check_open(books)?;
    check_skus(books, &new.lines)?;
    check_limit_and_stock(books, &new.customer, &new.lines, new.units())?;

    books.event.last_position += 1;
    let position = books.event.last_position;
    let hold = books.event.settings.hold_seconds;
    let (status, kind) = match hold {
        Some(_) => (OrderStatus::Held, EntryType::OrderHeld),
        None => (OrderStatus::Confirmed, EntryType::OrderConfirmed),
    };
    let order = Order {
        id: OrderId::new(books.now, position, random),
        event: books.event.id.clone(),
        customer: new.customer.clone(),
        position,
        status,
        quantity: new.units(),
        lines: new.lines.clone(),
        key: key.cloned(),
        reference: None,
        created_at: books.now,
        expires_at: hold.map(|seconds| books.now.after(seconds)),
    };
    books.book(&order, kind, Freed::OnSale);
    Ok(Answer::Order {
        order,
        replayed: false,
    })
}

fn replay(first: &Order, new: &NewOrder) -> Outcome {
    // Neither list repeats a sku, so equal totals and containment mean the same lines.
    let same = first.customer == new.customer
        && first.quantity == new.units()
        && first.lines.len() == new.lines.len()
        && new.lines.iter().all(|line| first.lines.contains(line));
    if !same {
        return Err(Refusal::KeyReused);
    }
    Ok(Answer::Order {
        order: first.clone(),
        replayed: true,
    })
}

fn check_open(books: &Books) -> Result<(), Refusal> {
    match (books.event.status(books.now), books.event.settings.opens_at) {
        (EventStatus::Closed, _) => Err(Refusal::Closed),
        (EventStatus::Paused, _) => Err(Refusal::Paused),
        (EventStatus::Scheduled, Some(opens_at)) => Err(Refusal::NotOpen(opens_at)),
        _ => Ok(()),
    }
}

fn check_skus(books: &Books, lines: &[Line]) -> Result<(), Refusal> {
    if lines.is_empty() && books.event.item_count > 0 {
        let reason = "lines: the event has items, so give `lines`, each with a `sku`";
        return Err(Invalid::new(reason).into());
    }
    for line in lines {
        books.counters(Some(&line.sku))?;
    }
    Ok(())
}

pub fn check_limit_and_stock(
    books: &Books,
    customer: &Customer,
    lines: &[Line],
    quantity: i64,
) -> Result<(), Refusal> {
    if let Some(limit) = books.event.settings.limit_per_customer
        && books.units_of(customer) + quantity > limit.get()
    {
        return Err(Refusal::LimitReached);
    }
    for (sku, units) in units_by_item(lines, quantity) {
        let counters = books.counters(sku)?;
        if units > counters.remaining {
            let shortage = Shortage {
                sku: sku.cloned(),
                remaining: counters.remaining,
            };
            return Err(match (counters.remaining, counters.held) {
                (0, 0) => Refusal::SoldOut(shortage),
                (0, _) => Refusal::AllHeld(shortage),
                _ => Refusal::InsufficientStock(shortage),
            });
        }
    }
    Ok(())
}
