package firstcome.peer.strategy;

import firstcome.peer.shop.Order;
import firstcome.peer.shop.Purchase;
import firstcome.peer.shop.Shop;
import jakarta.persistence.LockModeType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/**
 * Wrong: nothing is written. A call on {@code this} skips Spring's proxy, so {@link #sell} runs in
 * the class's read-only transaction, which Hibernate never flushes.
 */
@Service
@Transactional(readOnly = true)
@ConditionalOnProperty(name = "strategy", havingValue = "no-commit")
class NoCommit implements Strategy {
    private final EventLock lock;
    private final Shop shop;

    NoCommit(EventLock lock, Shop shop) {
        this.lock = lock;
        this.shop = shop;
    }

    @Override
    public Order place(Purchase purchase) {
        return lock.around(purchase.event(), () -> this.sell(purchase));
    }

    @Transactional
    public Order sell(Purchase purchase) {
        return shop.sell(purchase, LockModeType.NONE);
    }
}
