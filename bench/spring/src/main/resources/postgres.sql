DROP TABLE IF EXISTS spring_orders, spring_events;

CREATE TABLE spring_events (
    id        text COLLATE "C" PRIMARY KEY,
    stock     bigint NOT NULL,
    remaining bigint NOT NULL,
    status    text NOT NULL
);

CREATE TABLE spring_orders (
    id              uuid PRIMARY KEY,
    event_id        text COLLATE "C" NOT NULL,
    position        bigint NOT NULL,
    customer        text COLLATE "C" NOT NULL,
    status          text NOT NULL,
    quantity        integer NOT NULL,
    idempotency_key text COLLATE "C",
    created_at      bigint NOT NULL,
    CONSTRAINT spring_orders_by_position UNIQUE (event_id, position),
    CONSTRAINT spring_orders_by_key UNIQUE (event_id, idempotency_key)
);

CREATE INDEX spring_orders_by_customer ON spring_orders (customer, event_id, position);
