-- Times are microseconds since 1970, in UTC. Flags are 0 or 1.

CREATE TABLE IF NOT EXISTS firstcome_events (
    id VARBINARY(64) NOT NULL PRIMARY KEY,
    name VARBINARY(255),
    paused BIGINT NOT NULL,
    opens_at BIGINT,
    closes_at BIGINT,
    limit_per_customer BIGINT,
    hold_seconds BIGINT,
    max_hold_seconds BIGINT,
    stock BIGINT NOT NULL,
    remaining BIGINT NOT NULL,
    held BIGINT NOT NULL,
    confirmed BIGINT NOT NULL,
    item_count BIGINT NOT NULL,
    rehearsal BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    fingerprint VARBINARY(64) NOT NULL,
    decided_at BIGINT NOT NULL,
    last_position BIGINT NOT NULL,
    last_seq BIGINT NOT NULL,
    next_expiry BIGINT,
    loosest_limit BIGINT NOT NULL,
    CONSTRAINT firstcome_events_counters
        CHECK (stock = remaining + held + confirmed AND remaining >= 0 AND held >= 0 AND confirmed >= 0),
    INDEX by_age (created_at, id),
    INDEX by_expiry (next_expiry)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS firstcome_items (
    event_id VARBINARY(64) NOT NULL,
    ordinal BIGINT NOT NULL,
    sku VARBINARY(255) NOT NULL,
    stock BIGINT NOT NULL,
    remaining BIGINT NOT NULL,
    held BIGINT NOT NULL,
    confirmed BIGINT NOT NULL,
    PRIMARY KEY (event_id, sku),
    CONSTRAINT firstcome_items_counters
        CHECK (stock = remaining + held + confirmed AND remaining >= 0 AND held >= 0 AND confirmed >= 0)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS firstcome_orders (
    id BINARY(16) NOT NULL,
    position BIGINT NOT NULL,
    quantity BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    -- The first byte of the SHA-256 of event_id, modulo 64.
    shelf BIGINT NOT NULL,
    event_id VARBINARY(64) NOT NULL,
    -- Nullable, so that a customer can one day be erased.
    customer VARBINARY(255),
    status VARBINARY(16) NOT NULL,
    -- JSON: [[sku, quantity], ...]. NULL in an event without items.
    order_lines MEDIUMBLOB,
    idempotency_key VARBINARY(255),
    reference VARBINARY(255),
    CONSTRAINT firstcome_orders_quantity CHECK (quantity > 0),
    PRIMARY KEY (event_id, position),
    UNIQUE INDEX by_id (id),
    UNIQUE INDEX by_key (event_id, idempotency_key),
    INDEX by_customer (shelf, customer, event_id, position),
    -- Cheap for an order that is not held: its entry goes at the end of its status.
    INDEX by_expiry (event_id, status, expires_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS firstcome_ledger (
    seq BIGINT NOT NULL,
    decided_at BIGINT NOT NULL,
    -- Signed moves. That of the stock is their sum.
    remaining BIGINT NOT NULL,
    held BIGINT NOT NULL,
    confirmed BIGINT NOT NULL,
    -- Counters of the event after this entry.
    total_remaining BIGINT NOT NULL,
    total_held BIGINT NOT NULL,
    total_confirmed BIGINT NOT NULL,
    order_id BINARY(16),
    event_id VARBINARY(64) NOT NULL,
    entry_type VARBINARY(32) NOT NULL,
    -- JSON: [[sku, remaining, held, confirmed], ...]. NULL in an event without items.
    item_moves MEDIUMBLOB,
    reason VARBINARY(255),
    PRIMARY KEY (event_id, seq)
) ENGINE = InnoDB;

-- Only the adjustments that came with a key. The ledger has them all.
CREATE TABLE IF NOT EXISTS firstcome_adjustments (
    event_id VARBINARY(64) NOT NULL,
    idempotency_key VARBINARY(255) NOT NULL,
    delta BIGINT NOT NULL,
    sku VARBINARY(255),
    reason VARBINARY(255),
    PRIMARY KEY (event_id, idempotency_key)
) ENGINE = InnoDB;
