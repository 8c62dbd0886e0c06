//! What happens to an order after it is placed: confirm, cancel, extend and expiry.

use super::books::{Books, Freed};
use super::place::check_limit_and_stock;
use crate::OrderStatus::{Cancelled, Confirmed, Expired, Held};
use crate::{Action, Answer, Cancel, Confirm, EntryType, Extend, Order, OrderId, Outcome, Refusal};

pub fn expire_due_holds(books: &mut Books) {
    let mut due = books.due_holds();
    due.sort_unstable_by_key(|order| (order.expires_at, order.position));
    for mut order in due {
        order.status = Expired;
        books.book(&order, EntryType::OrderExpired, Freed::OnSale);
    }
}

pub fn change(books: &mut Books, id: OrderId, action: &Action) -> Outcome {
    let mut order = books.order(id).ok_or(Refusal::OrderNotFound)?.clone();
    match action {
        Action::Confirm(request) => confirm(books, &mut order, request)?,
        Action::Cancel(request) => cancel(books, &mut order, request)?,
        Action::Extend(request) => extend(books, &mut order, request)?,
    }
    Ok(Answer::Order {
        order,
        replayed: false,
    })
}

fn confirm(books: &mut Books, order: &mut Order, request: &Confirm) -> Result<(), Refusal> {
    match order.status {
        Held => {}
        Confirmed => return confirm_again(books, order, request),
        Expired if request.only_if_held => return Err(Refusal::HoldExpired),
        Expired => check_limit_and_stock(books, &order.customer, &order.lines, order.quantity)
            .map_err(|_| Refusal::HoldExpired)?,
        Cancelled => return Err(Refusal::OrderCancelled),
    }
    order.status = Confirmed;
    order.expires_at = None;
    order.reference = request.reference.clone();
    books.book(order, EntryType::OrderConfirmed, Freed::OnSale);
    Ok(())
}

fn confirm_again(books: &mut Books, order: &mut Order, request: &Confirm) -> Result<(), Refusal> {
    match (&order.reference, &request.reference) {
        (Some(first), Some(second)) if first != second => return Err(Refusal::ReferenceMismatch),
        (None, Some(_)) => {
            order.reference = request.reference.clone();
            books.keep(order);
        }
        _ => {}
    }
    Ok(())
}

fn cancel(books: &mut Books, order: &mut Order, request: &Cancel) -> Result<(), Refusal> {
    match order.status {
        Confirmed if request.only_if_held => return Err(Refusal::OrderConfirmed),
        Held | Confirmed | Expired => {}
        Cancelled => return Ok(()),
    }
    order.status = Cancelled;
    order.expires_at = None;
    let freed = match request.restock {
        Some(false) => Freed::WrittenOff,
        Some(true) | None => Freed::OnSale,
    };
    books.book(order, EntryType::OrderCancelled, freed);
    Ok(())
}

fn extend(books: &mut Books, order: &mut Order, request: &Extend) -> Result<(), Refusal> {
    match order.status {
        Held => {}
        Confirmed => return Err(Refusal::OrderConfirmed),
        Expired => return Err(Refusal::HoldExpired),
        Cancelled => return Err(Refusal::OrderCancelled),
    }
    let latest = order.created_at.after(books.event.settings.longest_hold());
    let wanted = Some(books.now.after(request.seconds).min(latest));
    if wanted > order.expires_at {
        order.expires_at = wanted;
        books.book(order, EntryType::OrderExtended, Freed::OnSale);
    }
    Ok(())
}
