package firstcome.peer.shop;

import jakarta.persistence.EntityManager;
import jakarta.persistence.LockModeType;
import java.util.Optional;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.annotation.Transactional;

/** The work that every strategy does. They differ in the lock and the transaction around it. */
@Repository
public class Shop {
    private final EntityManager entities;

    Shop(EntityManager entities) {
        this.entities = entities;
    }

    /** Reads the stock and subtracts. The caller's transaction writes both rows when it commits. */
    public Order sell(Purchase purchase, LockModeType rowLock) {
        Event event = find(purchase.event(), rowLock);
        Order order = new Order(purchase, event.takeOne());
        entities.persist(order);
        return order;
    }

    @Transactional
    public Event createEvent(String id, long stock) {
        Event event = new Event(id, stock);
        entities.persist(event);
        return event;
    }

    @Transactional(readOnly = true)
    public Event event(String id) {
        return find(id, LockModeType.NONE);
    }

    /** The order that was placed earlier under the same idempotency key. */
    @Transactional(readOnly = true)
    public Optional<Order> earlierOrder(Purchase purchase) {
        return entities
                .createQuery("from ShopOrder where eventId = ?1 and idempotencyKey = ?2", Order.class)
                .setParameter(1, purchase.event())
                .setParameter(2, purchase.key())
                .getResultList()
                .stream()
                .findFirst();
    }

    private Event find(String id, LockModeType rowLock) {
        Event event = entities.find(Event.class, id, rowLock);
        if (event == null) {
            throw Refusal.eventNotFound();
        }
        return event;
    }
}
