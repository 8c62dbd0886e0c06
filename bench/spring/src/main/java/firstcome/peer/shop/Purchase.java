package firstcome.peer.shop;

/** A customer's request for one unit. The idempotency key may be null. */
public record Purchase(String event, String customer, String key) { }
