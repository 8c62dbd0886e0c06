package firstcome.peer.shop;

import com.fasterxml.uuid.Generators;
import com.fasterxml.uuid.NoArgGenerator;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;

/** One unit sold to one customer. */
@Entity(name = "ShopOrder")
@Table(name = "spring_orders")
public class Order {
    private static final NoArgGenerator TIME_ORDERED = Generators.timeBasedEpochGenerator();

    @Id
    private UUID id;
    private String eventId;
    private long position;
    private String customer;
    private String status;
    private int quantity;
    private String idempotencyKey;
    /** Microseconds since 1970, as firstcome stores time. */
    private long createdAt;

    protected Order() { }

    Order(Purchase purchase, long position) {
        this.id = TIME_ORDERED.generate();
        this.eventId = purchase.event();
        this.position = position;
        this.customer = purchase.customer();
        this.status = "CONFIRMED";
        this.quantity = 1;
        this.idempotencyKey = purchase.key();
        this.createdAt = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    public UUID getId() {
        return id;
    }

    public String getEvent() {
        return eventId;
    }

    public long getPosition() {
        return position;
    }

    public String getCustomer() {
        return customer;
    }

    public String getStatus() {
        return status;
    }

    public int getQuantity() {
        return quantity;
    }

    public String getKey() {
        return idempotencyKey;
    }

    public Instant getCreatedAt() {
        return Instant.EPOCH.plus(createdAt, ChronoUnit.MICROS);
    }
}
