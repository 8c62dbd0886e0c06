package firstcome.peer.shop;

/** A request that changed nothing, with firstcome's status and code for the cause. */
public final class Refusal extends RuntimeException {
    private final int status;

    private Refusal(int status, String code) {
        // Most buyers of a rush are refused, so a refusal collects no stack trace.
        super(code, null, false, false);
        this.status = status;
    }

    static Refusal soldOut() {
        return new Refusal(409, "sold_out");
    }

    static Refusal eventNotFound() {
        return new Refusal(404, "event_not_found");
    }

    public static Refusal eventExists() {
        return new Refusal(409, "event_exists");
    }

    public static Refusal invalidRequest() {
        return new Refusal(400, "invalid_request");
    }

    public static Refusal lockTimeout() {
        return new Refusal(503, "lock_timeout");
    }

    public int status() {
        return status;
    }

    public String code() {
        return getMessage();
    }
}
