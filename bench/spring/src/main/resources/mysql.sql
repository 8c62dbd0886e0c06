DROP TABLE IF EXISTS spring_orders, spring_events;

CREATE TABLE spring_events (
    id        VARBINARY(64) PRIMARY KEY,
    stock     BIGINT NOT NULL,
    remaining BIGINT NOT NULL,
    status    VARCHAR(16) NOT NULL
);

CREATE TABLE spring_orders (
    id              BINARY(16) PRIMARY KEY,
    event_id        VARBINARY(64) NOT NULL,
    position        BIGINT NOT NULL,
    customer        VARBINARY(255) NOT NULL,
    status          VARCHAR(16) NOT NULL,
    quantity        INTEGER NOT NULL,
    idempotency_key VARBINARY(255),
    created_at      BIGINT NOT NULL,
    CONSTRAINT spring_orders_by_position UNIQUE (event_id, position),
    CONSTRAINT spring_orders_by_key UNIQUE (event_id, idempotency_key),
    INDEX spring_orders_by_customer (customer, event_id, position)
);
