//! Every rule of a sale, as one pure function over a batch.

mod books;
mod event;
mod life_cycle;
mod place;

use books::Books;

use crate::{Command, Decision, Loaded, Outcome, Refusal};

/// Expires the due holds, then applies the commands in order, each as if it were alone.
///
/// `loaded` is `None` when the event doesn't exist.
pub fn decide<'a>(
    loaded: Option<Loaded>,
    commands: impl IntoIterator<Item = &'a Command>,
) -> Decision {
    let commands = commands.into_iter();
    let Some(loaded) = loaded else {
        return Decision {
            outcomes: commands.map(|_| Err(Refusal::EventNotFound)).collect(),
            write: None,
        };
    };
    let mut books = Books::open(loaded);
    life_cycle::expire_due_holds(&mut books);
    let outcomes = commands.map(|command| apply(&mut books, command)).collect();
    Decision {
        outcomes,
        write: books.close(),
    }
}

fn apply(books: &mut Books, command: &Command) -> Outcome {
    if books.deleted {
        return Err(Refusal::EventNotFound);
    }
    match command {
        Command::Place { order, key, random } => place::place(books, order, key.as_ref(), *random),
        Command::Change(order, action) => life_cycle::change(books, order.id, action),
        Command::Adjust { adjustment, key } => event::adjust(books, adjustment, key.as_ref()),
        Command::Edit(edit) => event::edit(books, edit),
        Command::Delete => event::delete(books),
    }
}
