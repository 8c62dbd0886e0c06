-- Times are microseconds since 1970, in UTC. Flags are 0 or 1.

CREATE TABLE firstcome_events (
    id TEXT NOT NULL PRIMARY KEY,
    name TEXT,
    paused INTEGER NOT NULL,
    opens_at INTEGER,
    closes_at INTEGER,
    limit_per_customer INTEGER,
    hold_seconds INTEGER,
    max_hold_seconds INTEGER,
    stock INTEGER NOT NULL,
    remaining INTEGER NOT NULL,
    held INTEGER NOT NULL,
    confirmed INTEGER NOT NULL,
    item_count INTEGER NOT NULL,
    rehearsal INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    decided_at INTEGER NOT NULL,
    last_position INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    next_expiry INTEGER,
    loosest_limit INTEGER NOT NULL,
    CONSTRAINT firstcome_events_counters
        CHECK (stock = remaining + held + confirmed AND remaining >= 0 AND held >= 0 AND confirmed >= 0)
) STRICT, WITHOUT ROWID;
CREATE INDEX firstcome_events_age ON firstcome_events (created_at, id);
CREATE INDEX firstcome_events_expiry ON firstcome_events (next_expiry) WHERE next_expiry IS NOT NULL;

CREATE TABLE firstcome_items (
    event_id TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    sku TEXT NOT NULL,
    stock INTEGER NOT NULL,
    remaining INTEGER NOT NULL,
    held INTEGER NOT NULL,
    confirmed INTEGER NOT NULL,
    PRIMARY KEY (event_id, sku),
    CONSTRAINT firstcome_items_counters
        CHECK (stock = remaining + held + confirmed AND remaining >= 0 AND held >= 0 AND confirmed >= 0)
) STRICT, WITHOUT ROWID;

CREATE TABLE firstcome_orders (
    id BLOB NOT NULL,
    position INTEGER NOT NULL,
    quantity INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    -- The first byte of the SHA-256 of event_id, modulo 64.
    shelf INTEGER NOT NULL,
    event_id TEXT NOT NULL,
    -- Nullable, so that a customer can one day be erased.
    customer TEXT,
    status TEXT NOT NULL,
    -- JSON: [[sku, quantity], ...]. NULL in an event without items.
    order_lines TEXT,
    idempotency_key TEXT,
    reference TEXT,
    CONSTRAINT firstcome_orders_quantity CHECK (quantity > 0),
    PRIMARY KEY (event_id, position)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX firstcome_orders_id ON firstcome_orders (id);
CREATE UNIQUE INDEX firstcome_orders_key ON firstcome_orders (event_id, idempotency_key);
CREATE INDEX firstcome_orders_customer ON firstcome_orders (shelf, customer, event_id, position);
CREATE INDEX firstcome_orders_expiry ON firstcome_orders (event_id, expires_at)
    WHERE status = 'HELD';

CREATE TABLE firstcome_ledger (
    seq INTEGER NOT NULL,
    decided_at INTEGER NOT NULL,
    -- Signed moves. That of the stock is their sum.
    remaining INTEGER NOT NULL,
    held INTEGER NOT NULL,
    confirmed INTEGER NOT NULL,
    -- Counters of the event after this entry.
    total_remaining INTEGER NOT NULL,
    total_held INTEGER NOT NULL,
    total_confirmed INTEGER NOT NULL,
    order_id BLOB,
    event_id TEXT NOT NULL,
    entry_type TEXT NOT NULL,
    -- JSON: [[sku, remaining, held, confirmed], ...]. NULL in an event without items.
    item_moves TEXT,
    reason TEXT,
    PRIMARY KEY (event_id, seq)
) STRICT, WITHOUT ROWID;

-- Only the adjustments that came with a key. The ledger has them all.
CREATE TABLE firstcome_adjustments (
    event_id TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    delta INTEGER NOT NULL,
    sku TEXT,
    reason TEXT,
    PRIMARY KEY (event_id, idempotency_key)
) STRICT, WITHOUT ROWID;
