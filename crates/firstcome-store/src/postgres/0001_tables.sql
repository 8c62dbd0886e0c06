-- Times are microseconds since 1970, in UTC. Flags are 0 or 1.

CREATE TABLE firstcome_events (
    id text COLLATE "C" NOT NULL PRIMARY KEY,
    name text COLLATE "C",
    paused bigint NOT NULL,
    opens_at bigint,
    closes_at bigint,
    limit_per_customer bigint,
    hold_seconds bigint,
    max_hold_seconds bigint,
    stock bigint NOT NULL,
    remaining bigint NOT NULL,
    held bigint NOT NULL,
    confirmed bigint NOT NULL,
    item_count bigint NOT NULL,
    rehearsal bigint NOT NULL,
    created_at bigint NOT NULL,
    fingerprint text COLLATE "C" NOT NULL,
    decided_at bigint NOT NULL,
    last_position bigint NOT NULL,
    last_seq bigint NOT NULL,
    next_expiry bigint,
    loosest_limit bigint NOT NULL,
    CONSTRAINT firstcome_events_counters
        CHECK (stock = remaining + held + confirmed AND remaining >= 0 AND held >= 0 AND confirmed >= 0)
);
CREATE INDEX firstcome_events_age ON firstcome_events (created_at, id);
CREATE INDEX firstcome_events_expiry ON firstcome_events (next_expiry) WHERE next_expiry IS NOT NULL;

CREATE TABLE firstcome_items (
    event_id text COLLATE "C" NOT NULL,
    ordinal bigint NOT NULL,
    sku text COLLATE "C" NOT NULL,
    stock bigint NOT NULL,
    remaining bigint NOT NULL,
    held bigint NOT NULL,
    confirmed bigint NOT NULL,
    PRIMARY KEY (event_id, sku),
    CONSTRAINT firstcome_items_counters
        CHECK (stock = remaining + held + confirmed AND remaining >= 0 AND held >= 0 AND confirmed >= 0)
);

CREATE TABLE firstcome_orders (
    id uuid NOT NULL PRIMARY KEY,
    position bigint NOT NULL,
    quantity bigint NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    -- The first byte of the SHA-256 of event_id, modulo 64.
    shelf bigint NOT NULL,
    event_id text COLLATE "C" NOT NULL,
    -- Nullable, so that a customer can one day be erased.
    customer text COLLATE "C",
    status text COLLATE "C" NOT NULL,
    -- JSON: [[sku, quantity], ...]. NULL in an event without items.
    order_lines text,
    idempotency_key text COLLATE "C",
    reference text COLLATE "C",
    CONSTRAINT firstcome_orders_quantity CHECK (quantity > 0)
);
-- Each index is partial so that no statement can use one meant for another.
CREATE UNIQUE INDEX firstcome_orders_position ON firstcome_orders (event_id, position)
    WHERE quantity > 0;
CREATE UNIQUE INDEX firstcome_orders_key ON firstcome_orders (event_id, idempotency_key)
    WHERE idempotency_key IS NOT NULL;
CREATE INDEX firstcome_orders_customer ON firstcome_orders (shelf, customer, event_id, position)
    WHERE customer IS NOT NULL;
CREATE INDEX firstcome_orders_expiry ON firstcome_orders (event_id, expires_at)
    WHERE status = 'HELD' AND expires_at IS NOT NULL;

CREATE TABLE firstcome_ledger (
    seq bigint NOT NULL,
    decided_at bigint NOT NULL,
    -- Signed moves. That of the stock is their sum.
    remaining bigint NOT NULL,
    held bigint NOT NULL,
    confirmed bigint NOT NULL,
    -- Counters of the event after this entry.
    total_remaining bigint NOT NULL,
    total_held bigint NOT NULL,
    total_confirmed bigint NOT NULL,
    order_id uuid,
    event_id text COLLATE "C" NOT NULL,
    entry_type text COLLATE "C" NOT NULL,
    -- JSON: [[sku, remaining, held, confirmed], ...]. NULL in an event without items.
    item_moves text,
    reason text COLLATE "C",
    PRIMARY KEY (event_id, seq)
);

-- Only the adjustments that came with a key. The ledger has them all.
CREATE TABLE firstcome_adjustments (
    event_id text COLLATE "C" NOT NULL,
    idempotency_key text COLLATE "C" NOT NULL,
    delta bigint NOT NULL,
    sku text COLLATE "C",
    reason text COLLATE "C",
    PRIMARY KEY (event_id, idempotency_key)
);
