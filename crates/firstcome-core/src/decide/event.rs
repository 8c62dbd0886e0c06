//! What an operator does to an event: adjust, edit and delete.

use super::books::Books;
use crate::{Adjustment, Answer, Edit, Invalid, Key, Outcome, Refusal, Shortage, limits};

pub fn adjust(books: &mut Books, adjustment: &Adjustment, key: Option<&Key>) -> Outcome {
    match key.and_then(|key| books.adjustment_with_key(key)) {
        Some(first) if first == adjustment => return shown(books, true),
        Some(_) => return Err(Refusal::KeyReused),
        None => {}
    }
    if adjustment.sku.is_none() && books.event.item_count > 0 {
        return Err(Invalid::new("sku: the event has items, so name the one to adjust").into());
    }
    let counters = books.counters(adjustment.sku.as_ref())?;
    let delta = adjustment.delta.get();
    if counters.remaining + delta < 0 {
        return Err(Refusal::InsufficientStock(Shortage {
            sku: adjustment.sku.clone(),
            remaining: counters.remaining,
        }));
    }
    if counters.stock + delta > limits::STOCK {
        let reason = format!("delta: should leave the stock at most {}", limits::STOCK);
        return Err(Invalid(reason).into());
    }
    books.book_adjustment(adjustment, key);
    shown(books, false)
}

pub fn edit(books: &mut Books, edit: &Edit) -> Outcome {
    let settings = edit.applied_to(&books.event.settings);
    settings.check()?;
    books.event.settings = settings;
    shown(books, false)
}

pub fn delete(books: &mut Books) -> Outcome {
    if books.event.last_position > 0 && !books.event.rehearsal {
        return Err(Refusal::EventHasOrders);
    }
    books.deleted = true;
    Ok(Answer::Done)
}

fn shown(books: &Books, replayed: bool) -> Outcome {
    let event = books.view();
    Ok(Answer::Event { event, replayed })
}
