package firstcome.peer.shop;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

/** A sale of a fixed stock. */
@Entity
@Table(name = "spring_events")
public class Event {
    @Id
    private String id;
    @Column(updatable = false)
    private long stock;
    private long remaining;
    private String status;

    protected Event() { }

    Event(String id, long stock) {
        this.id = id;
        this.stock = stock;
        setRemaining(stock);
    }

    /** Takes one unit, in memory, and returns the buyer's position. */
    long takeOne() {
        if (remaining == 0) {
            throw Refusal.soldOut();
        }
        setRemaining(remaining - 1);
        return stock - remaining;
    }

    private void setRemaining(long units) {
        remaining = units;
        status = units == 0 ? "SOLD_OUT" : "ACTIVE";
    }

    public String getId() {
        return id;
    }

    public long getStock() {
        return stock;
    }

    public long getRemaining() {
        return remaining;
    }

    public String getStatus() {
        return status;
    }
}
